SELECT t.id, l.id, place FROM twice t LEFT JOIN (SELECT id, k, rank() OVER (PARTITION BY s ORDER BY d) AS place FROM large) l ON t.k = l.k WHERE t.id < 3;
