SELECT sum(CASE WHEN odd = 1 THEN id END), sum(CASE WHEN odd = 0 THEN id WHEN s = 'a' THEN NULL ELSE 1 END)
FROM large JOIN keys USING (k);
