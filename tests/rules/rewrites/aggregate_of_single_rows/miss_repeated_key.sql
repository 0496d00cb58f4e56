SELECT k, count(*), sum(total)
FROM (SELECT k, sum(id) AS total FROM large GROUP BY k) JOIN twice USING (k) GROUP BY k;
