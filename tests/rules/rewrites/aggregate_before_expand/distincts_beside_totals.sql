SELECT s, count(DISTINCT k), count(DISTINCT divisor), count(*), sum(id), max(d) FROM large GROUP BY s;
