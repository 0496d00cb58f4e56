SELECT l.id FROM large l LEFT JOIN twice t ON l.id = t.id JOIN days ON coalesce(t.k, 3) = l.k AND l.k = day WHERE season IN ('spring', 'summer');
