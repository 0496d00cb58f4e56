SELECT id, season FROM large LEFT JOIN (SELECT * FROM days WHERE year = 2001) ON k = day;
