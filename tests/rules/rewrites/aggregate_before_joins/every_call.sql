SELECT odd, s, count(*), count(f), sum(d), avg(d), avg(id), min(digits), max(f), sum(id) FILTER (WHERE f > 0)
FROM large JOIN keys USING (k) GROUP BY odd, s;
