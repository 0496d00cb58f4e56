SELECT s.id, l.id FROM (SELECT * FROM small WHERE id < 6 AND 6 / divisor > 2) s LEFT JOIN large l ON s.k = l.k;
