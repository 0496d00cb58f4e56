SELECT season, day, max(n) FROM (SELECT k, count(*) AS n FROM large GROUP BY k) JOIN days ON k = day GROUP BY season, day;
