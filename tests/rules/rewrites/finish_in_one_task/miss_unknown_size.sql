SELECT n FROM large LATERAL VIEW explode(sequence(0, k)) AS n ORDER BY n;
