SELECT l.id, t.id FROM large l JOIN twice t ON l.k = t.k OR l.f = t.f;
