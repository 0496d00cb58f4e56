SELECT l.id, s.id FROM large l JOIN small s ON s.k = l.k SEMI JOIN twice t ON t.id = l.id + s.id JOIN keys k ON k.k = s.id AND k.odd = 1
