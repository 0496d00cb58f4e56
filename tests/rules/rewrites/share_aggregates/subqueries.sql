SELECT k, (SELECT count(*) FROM large WHERE s = 'a') AS a, (SELECT avg(id) FROM large WHERE s = 'none') AS b FROM keys;
