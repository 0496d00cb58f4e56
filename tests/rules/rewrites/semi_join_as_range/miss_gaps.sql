SELECT * FROM large WHERE k IN (SELECT k FROM keys WHERE odd = 1);
