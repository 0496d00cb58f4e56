SELECT id FROM small s WHERE EXISTS (SELECT 1 FROM large l WHERE l.k = s.k AND l.f < s.f);
