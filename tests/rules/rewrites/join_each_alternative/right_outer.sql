SELECT l.id, t.id FROM twice t RIGHT JOIN large l ON l.k = t.k OR l.d = t.d;
