SELECT l.id, s.id, k.odd FROM large l LEFT JOIN twice s ON s.k = l.k JOIN keys k ON k.k = l.k AND k.odd = 1
