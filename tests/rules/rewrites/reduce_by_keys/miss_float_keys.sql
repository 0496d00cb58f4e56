SELECT s.id, l.id FROM small s LEFT JOIN large l ON s.f = l.f;
