SELECT hex(c), odd, count(*) FROM large JOIN keys USING (k) GROUP BY 1, 2;
