WITH totals AS (SELECT k, sum(id) AS total FROM large GROUP BY k)
SELECT * FROM totals JOIN keys USING (k) WHERE total < (SELECT max(total) FROM totals);
