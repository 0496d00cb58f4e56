SELECT * FROM (SELECT count(*) AS a FROM large WHERE k = 1), (SELECT count(*) AS b FROM small WHERE k = 2);
