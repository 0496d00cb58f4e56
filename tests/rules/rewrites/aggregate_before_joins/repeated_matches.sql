SELECT t.s, count(*), sum(l.id) FROM large l JOIN twice t ON l.k = t.k JOIN keys ON l.divisor = keys.k GROUP BY t.s;
