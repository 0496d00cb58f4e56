SELECT l.id, t.id, o.id FROM large l JOIN large t ON l.k = t.k LEFT JOIN twice o ON l.id = o.id JOIN empty e ON e.id = t.id WHERE l.k IN (SELECT k FROM keys);
