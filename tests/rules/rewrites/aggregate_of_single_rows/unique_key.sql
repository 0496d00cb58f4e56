SELECT k, odd, count(*), count(total), sum(total), min(label)
FROM (SELECT k, sum(if(k = 2, NULL, id)) AS total, max(s) AS label FROM large GROUP BY k) JOIN keys USING (k)
GROUP BY k, odd;
