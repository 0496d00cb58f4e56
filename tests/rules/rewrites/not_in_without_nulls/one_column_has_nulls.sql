SELECT id FROM large WHERE (id, k) NOT IN (SELECT id, k FROM twice);
