SELECT l.id, t.id FROM large l LEFT JOIN twice t ON l.big = t.k;
