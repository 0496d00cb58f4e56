SELECT id FROM large WHERE c LIKE '%X%x%';
