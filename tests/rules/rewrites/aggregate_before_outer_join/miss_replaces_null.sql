SELECT t.id, sum(coalesce(l.id, 1)) FROM twice t LEFT JOIN large l ON t.k = l.k GROUP BY t.id;
