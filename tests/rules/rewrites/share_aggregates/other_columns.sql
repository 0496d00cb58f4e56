WITH totals AS (SELECT k, sum(id) AS ids, avg(d) AS mean, max(s) AS label FROM large GROUP BY k)
SELECT a.k, a.ids, b.mean, b.label FROM totals a JOIN totals b ON b.k = a.k + 1;
