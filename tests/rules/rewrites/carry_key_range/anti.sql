SELECT id FROM small s WHERE NOT EXISTS (SELECT 1 FROM (SELECT id, count(*) AS n FROM large GROUP BY id) l WHERE l.id = s.id AND n < s.k);
