SELECT id FROM large l WHERE EXISTS (SELECT 1 FROM twice t WHERE l.d >= t.f AND l.d <= t.big);
