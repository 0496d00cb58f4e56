SELECT k, count(DISTINCT s), count(DISTINCT divisor), sum(DISTINCT d) FILTER (WHERE s = 'a') FROM large GROUP BY k;
