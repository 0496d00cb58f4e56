SELECT count(e.id), max(e.s) FROM small s LEFT JOIN empty e ON s.k = e.k;
