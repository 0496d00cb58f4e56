SELECT l.id FROM twice l JOIN twice t ON l.id = t.id;
