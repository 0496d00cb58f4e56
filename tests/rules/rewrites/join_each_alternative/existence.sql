SELECT id, EXISTS (SELECT 1 FROM twice t WHERE l.id = t.id OR l.d = t.d) FROM large l;
