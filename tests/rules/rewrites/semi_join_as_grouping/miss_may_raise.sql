SELECT k FROM keys WHERE EXISTS (SELECT 1 FROM large l WHERE l.k = keys.k AND int(l.digits) > keys.odd);
