SELECT l.id FROM large l JOIN keys ON l.k = keys.k
WHERE l.d < (SELECT avg(d) FROM large WHERE large.k = keys.k AND s = 'a');
