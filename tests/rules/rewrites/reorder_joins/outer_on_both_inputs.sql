SELECT l.id, s.id, t.id, k.odd FROM large l JOIN small s ON s.k = l.k
LEFT JOIN twice t ON t.id = l.id AND t.k <> s.id JOIN keys k ON k.k = s.id AND k.odd = 1
