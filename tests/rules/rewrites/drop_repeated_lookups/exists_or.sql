SELECT id FROM small s WHERE id = 0 OR EXISTS (SELECT 1 FROM large l WHERE l.k = s.k AND l.s <> s.s);
