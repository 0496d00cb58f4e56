SELECT id FROM small o WHERE id = 0 OR EXISTS (SELECT 1 FROM large l WHERE l.k = o.k AND l.s <> o.s);
