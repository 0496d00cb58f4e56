SELECT id FROM small o WHERE EXISTS (SELECT 1 FROM large l WHERE l.k = o.k AND l.f < o.f);
