SELECT t.id, count(l.id), sum(l.d), avg(l.id), min(l.s)
FROM twice t LEFT JOIN large l ON t.k = l.k AND l.k > 2 GROUP BY t.id;
