SELECT id FROM large l WHERE EXISTS (SELECT 1 FROM twice t WHERE l.k >= t.f AND l.k <= double(t.big));
