SELECT l.id FROM large l JOIN twice t ON l.k = t.k;
