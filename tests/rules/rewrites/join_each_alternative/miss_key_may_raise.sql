SELECT l.id, t.k FROM large l JOIN keys t ON l.k = t.k OR l.id = t.odd AND 6 / l.divisor = t.k;
