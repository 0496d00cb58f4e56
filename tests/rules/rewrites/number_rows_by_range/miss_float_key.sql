SELECT id, rank() OVER (ORDER BY f) FROM large;
