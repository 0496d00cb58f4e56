-- One query on each line. Only Spark's own sizes are compared.
SELECT item FROM items ORDER BY price LIMIT 10 OFFSET 5
SELECT * FROM (SELECT * FROM items OFFSET 7) JOIN (SELECT max(item) AS item FROM sales) USING (item)
SELECT item, explode(array(1, 2)) FROM items TABLESAMPLE (10 PERCENT)
SELECT /*+ REPARTITION(3) */ id, 'x', NULL FROM range(5, 500, 7) JOIN VALUES (1), (12) AS listed(id) USING (id)
SELECT * FROM sales WHERE day < item OR NOT (quantity = 3 AND customer IS NULL)
SELECT * FROM sales WHERE quantity > item AND basket <= 0 AND item IN (1, 2, 9999) AND 5 <> customer
SELECT * FROM items a RIGHT JOIN items b ON a.brand <=> b.brand CROSS JOIN days WHERE b.fresh = true
SELECT * FROM items LEFT JOIN days ON price = day + 0.5 FULL JOIN sales ON sales.day = items.item
SELECT item, (SELECT price FROM items i WHERE i.item = s.item) FROM sales s WHERE quantity = 1 OR item IN (SELECT item FROM refunds)
SELECT count(DISTINCT brand), count(DISTINCT aisle) FROM items UNION ALL SELECT id, 1 FROM hive_text
