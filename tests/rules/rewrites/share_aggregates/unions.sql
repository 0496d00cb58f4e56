WITH totals AS (
  SELECT s, k, sum(id) AS total FROM (
    SELECT l.s, l.k, coalesce(t.id, l.id) AS id FROM large l LEFT JOIN twice t ON l.d = t.d
    UNION SELECT s, k, id FROM small
  ) GROUP BY s, k)
SELECT * FROM totals a JOIN totals b ON a.s = b.s WHERE a.k = 1 AND b.k = 2;
