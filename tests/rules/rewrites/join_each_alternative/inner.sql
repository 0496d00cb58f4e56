SELECT l.id, t.id FROM large l JOIN twice t ON (l.k = t.k OR l.s = t.s AND l.d > t.d OR l.d <=> t.d) AND l.id <> t.id;
