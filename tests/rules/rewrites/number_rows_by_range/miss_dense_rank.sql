SELECT id, dense_rank() OVER (ORDER BY k, s) FROM large;
