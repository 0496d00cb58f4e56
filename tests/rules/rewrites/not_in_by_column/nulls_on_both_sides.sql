SELECT id FROM large WHERE (k, s, d) NOT IN (SELECT k, s, d FROM twice WHERE id < 4);
