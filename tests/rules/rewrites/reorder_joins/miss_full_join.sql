SELECT l.id, s.id, k.odd FROM large l FULL JOIN twice s ON s.k = l.k FULL JOIN keys k ON k.k = l.k AND k.odd = 1
