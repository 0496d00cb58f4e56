SELECT l.id, s.id FROM small s JOIN large l ON l.id BETWEEN s.id - 2 AND s.id + 2;
