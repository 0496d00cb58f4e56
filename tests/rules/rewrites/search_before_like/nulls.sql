SELECT id FROM large WHERE NOT (s LIKE '%a%%' AND digits LIKE '%a%n%');
