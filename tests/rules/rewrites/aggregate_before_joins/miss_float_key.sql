SELECT string(f), odd, count(*) FROM large JOIN keys USING (k) GROUP BY 1, 2;
