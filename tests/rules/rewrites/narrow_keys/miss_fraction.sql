SELECT l.id, t.id FROM large l JOIN twice t ON l.d = t.k;
