SELECT l.id, t.id FROM large l LEFT JOIN twice t ON l.k = t.k OR l.d = t.d;
