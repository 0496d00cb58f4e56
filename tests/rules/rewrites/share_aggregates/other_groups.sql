WITH totals AS (SELECT s, odd, sum(d) AS total FROM large JOIN keys USING (k) GROUP BY s, odd)
SELECT * FROM totals a FULL JOIN totals b ON a.s = b.s AND b.odd = 1 WHERE a.odd = 0;
