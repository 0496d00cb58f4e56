SELECT n + 1 FROM VALUES (1), (2), (3) t(n) WHERE n > 1 LIMIT 1;
