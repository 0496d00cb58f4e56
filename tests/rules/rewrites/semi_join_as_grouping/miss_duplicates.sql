SELECT id FROM twice WHERE id IN (SELECT id FROM large);
