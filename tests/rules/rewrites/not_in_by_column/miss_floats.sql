SELECT id FROM large WHERE (k, f) NOT IN (SELECT k, f FROM twice);
