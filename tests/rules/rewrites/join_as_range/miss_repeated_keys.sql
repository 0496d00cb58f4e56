SELECT l.id FROM large l JOIN twice t ON l.id = t.id;
