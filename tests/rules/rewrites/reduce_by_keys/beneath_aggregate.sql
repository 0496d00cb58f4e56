SELECT t.id, total FROM twice t JOIN (SELECT k, sum(d) AS total FROM large GROUP BY k) l ON t.k = l.k WHERE t.s = 'a';
