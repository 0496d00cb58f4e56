SELECT k, count(DISTINCT s), count(DISTINCT divisor), count(*), sum(id), max(f), avg(d) FROM large GROUP BY k;
