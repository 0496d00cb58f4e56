SELECT l.id, t.id FROM large l JOIN twice t ON l.id = t.id AND l.f = t.f;
