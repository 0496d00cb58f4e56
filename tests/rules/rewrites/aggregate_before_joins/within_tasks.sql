SELECT odd, count(*), count(f), sum(d), avg(d), avg(id), min(d), max(f), sum(id) FILTER (WHERE f > 0)
FROM large JOIN keys USING (k) GROUP BY odd;
