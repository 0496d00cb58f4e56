SELECT k, line FROM doubled o WHERE EXISTS (SELECT 1 FROM large l WHERE l.k = o.k AND l.divisor = o.line);
