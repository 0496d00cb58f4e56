SELECT id FROM small s WHERE NOT EXISTS (SELECT 1 FROM (SELECT k, d FROM large UNION ALL SELECT k, d FROM empty) u WHERE u.k = s.k AND u.d > s.d + 2);
