SELECT k FROM keys
WHERE EXISTS (SELECT 1 FROM large l WHERE l.k = keys.k AND l.id > 195)
  AND (EXISTS (SELECT 1 FROM small s WHERE s.k = keys.k AND s.id > 10) OR EXISTS (SELECT 1 FROM twice t WHERE t.k = keys.k));
