SELECT l.id, t.id FROM large l JOIN twice t ON l.id > t.big AND l.id < t.big + 1;
