SELECT id FROM large WHERE (k, s) NOT IN (SELECT k, s FROM empty);
