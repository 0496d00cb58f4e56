SELECT s, count(DISTINCT f) FROM large GROUP BY s;
