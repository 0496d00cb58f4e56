SELECT l.id, odd FROM large l JOIN keys ON l.k = keys.k
WHERE odd = 1 AND l.s = 'a' AND l.d < (SELECT 0.9 * avg(d) FROM large WHERE large.k = keys.k);
