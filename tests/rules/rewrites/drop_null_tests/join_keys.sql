SELECT l.id, t.k FROM large l JOIN twice t ON l.id = t.id AND l.k = t.k;
