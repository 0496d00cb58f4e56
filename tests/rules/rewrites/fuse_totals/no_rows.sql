SELECT * FROM (SELECT count(*) AS a FROM empty WHERE k = 1), (SELECT max(s) AS b FROM empty WHERE k = 2);
