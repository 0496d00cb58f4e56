-- One query on each line. Each is run, and its estimates are held against the real rows.
SELECT count(*) FROM sales JOIN days USING (day) WHERE year = 2001
SELECT year, count(*) FROM sales JOIN days USING (day) WHERE month = 11 GROUP BY year
SELECT count(*) FROM sales JOIN days USING (day) WHERE year = 1960
SELECT brand, aisle, sum(quantity) FROM sales JOIN items USING (item) WHERE aisle = 1 AND brand IN ('brand 1', 'brand 2', 'brand 5') GROUP BY ALL
SELECT count(*) FROM sales JOIN items USING (item) WHERE note LIKE '%turn%l_te' AND price BETWEEN 20 AND 70 AND fresh
SELECT count(*) FROM sales JOIN items USING (item) WHERE (aisle = 0 AND quantity < 10) OR (aisle = 1 AND quantity >= 80)
SELECT count(*) FROM sales JOIN refunds USING (basket, item)
SELECT count(*) FROM sales LEFT JOIN refunds r USING (basket, item) WHERE r.item IS NULL
SELECT count(*) FROM (SELECT DISTINCT customer, date FROM sales JOIN days USING (day) WHERE year = 2002)
SELECT count(*) FROM days WHERE day IN (SELECT day FROM sales)
SELECT count(*) FROM days d WHERE NOT EXISTS (SELECT * FROM sales s WHERE s.day = d.day)
SELECT count(*) FROM items FULL JOIN (SELECT item + 1500 AS item FROM items) USING (item)
SELECT aisle, brand, count(*) FROM items GROUP BY ROLLUP (aisle, brand)
SELECT count(*) FROM (SELECT item FROM refunds UNION SELECT item FROM items)
SELECT count(*) FROM (SELECT item, row_number() OVER (PARTITION BY brand ORDER BY price) AS n FROM items) JOIN sales USING (item) WHERE n <= 3
SELECT date, count(*) FROM stock JOIN items USING (item) WHERE date > DATE '2001-01-07' GROUP BY date
SELECT count(*) FROM sales JOIN items USING (item) WHERE price > (SELECT avg(price) FROM items)
