SELECT * FROM large WHERE k IN (SELECT day FROM days WHERE year = 2001);
