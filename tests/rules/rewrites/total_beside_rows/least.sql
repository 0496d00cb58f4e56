SELECT l.id FROM keys JOIN large l ON l.k = keys.k WHERE l.s > (SELECT min(s) FROM large WHERE large.k = keys.k);
