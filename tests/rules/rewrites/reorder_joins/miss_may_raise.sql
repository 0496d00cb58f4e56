SELECT l.id FROM large l JOIN keys ON l.k = keys.k JOIN small o ON l.id / l.divisor = o.id + keys.odd;
