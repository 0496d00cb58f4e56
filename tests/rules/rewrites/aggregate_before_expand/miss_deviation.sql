SELECT k, s, stddev(id) FROM large GROUP BY ROLLUP (k, s);
