SELECT count(f) FROM large;
