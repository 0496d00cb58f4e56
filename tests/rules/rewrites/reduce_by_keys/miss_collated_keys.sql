SELECT s.id, l.id FROM small s LEFT JOIN large l ON s.c = l.c;
