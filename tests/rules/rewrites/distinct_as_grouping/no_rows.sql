SELECT s, count(DISTINCT k) FROM empty GROUP BY s;
