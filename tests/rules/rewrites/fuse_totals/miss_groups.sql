SELECT * FROM (SELECT count(*) AS a FROM large WHERE k = 1 GROUP BY s), (SELECT count(*) AS b FROM large WHERE k = 2 GROUP BY s);
