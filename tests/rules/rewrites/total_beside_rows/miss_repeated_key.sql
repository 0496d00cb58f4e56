SELECT l.id FROM large l JOIN twice t ON l.k = t.k WHERE l.id < (SELECT sum(d) FROM large WHERE large.k = t.k);
