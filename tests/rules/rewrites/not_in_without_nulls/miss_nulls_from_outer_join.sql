SELECT id FROM large WHERE id NOT IN (SELECT t.id FROM small s LEFT JOIN twice t ON s.id = t.id);
