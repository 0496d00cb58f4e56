SELECT l.id, s.id FROM large l JOIN small s ON s.k = l.k ANTI JOIN twice t ON t.k = l.k + s.id JOIN keys k ON k.k = s.id AND k.odd = 1
