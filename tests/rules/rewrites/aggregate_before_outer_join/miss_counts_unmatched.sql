SELECT t.id, count(*) FROM twice t LEFT JOIN large l ON t.k = l.k AND l.k > 2 GROUP BY t.id;
