SELECT l.id, t.key FROM large l FULL JOIN (SELECT cast(big AS decimal(19, 0)) AS key FROM twice) t ON l.big = t.key;
