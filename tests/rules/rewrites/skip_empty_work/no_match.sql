SELECT id FROM large WHERE s = 'c' AND d > 1.5;
