SELECT s, count(DISTINCT k), count(DISTINCT divisor), first(s) FROM large GROUP BY s;
