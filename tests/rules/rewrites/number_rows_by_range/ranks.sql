SELECT id, rank() OVER (ORDER BY s NULLS LAST, f) FROM large;
