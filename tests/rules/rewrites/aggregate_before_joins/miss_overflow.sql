SELECT odd, sum(big) FROM large JOIN keys USING (k) GROUP BY odd;
