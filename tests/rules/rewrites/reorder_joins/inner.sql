SELECT l.id, s.id, k.odd FROM large l JOIN small s ON s.k = l.k JOIN keys k ON k.k = s.id AND k.odd = 1
