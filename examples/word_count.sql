SELECT word, count(*) AS uses
FROM lines LATERAL VIEW explode(split(value, ' ')) AS word
GROUP BY word
ORDER BY uses DESC;
