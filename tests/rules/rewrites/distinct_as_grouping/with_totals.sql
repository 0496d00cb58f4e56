SELECT s, count(DISTINCT k), sum(DISTINCT k), count(*), max(d) FROM large GROUP BY s;
