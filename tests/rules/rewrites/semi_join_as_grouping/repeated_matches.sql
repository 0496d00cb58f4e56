SELECT k, odd FROM keys WHERE EXISTS (SELECT 1 FROM large l WHERE l.k = keys.k AND l.id > 190 + keys.odd);
