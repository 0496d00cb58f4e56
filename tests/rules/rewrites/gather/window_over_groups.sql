SELECT f, k, rank() OVER (PARTITION BY k ORDER BY count(*)) FROM large GROUP BY f, k ORDER BY 2, 3;
