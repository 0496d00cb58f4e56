SELECT k, sum(d - 1.5), avg(d + d) FROM large GROUP BY k;
