SELECT u.id FROM (SELECT id, k FROM large UNION ALL SELECT id, max(k) FROM twice GROUP BY id) u JOIN days ON k = day WHERE year < 2002;
