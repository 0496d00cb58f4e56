SELECT id FROM large WHERE k > 1 AND k NOT IN (SELECT k FROM twice WHERE k < 4);
