SELECT count(*) FROM large WHERE d > 0.25 AND d < 0.50;
