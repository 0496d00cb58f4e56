SELECT * FROM
  (SELECT avg(d) AS a, count(d) AS b, count(DISTINCT d) AS c FROM large WHERE k < 3),
  (SELECT avg(d) AS e, count(*) AS g, count(DISTINCT d) AS h FROM large WHERE id < 7 OR s = 'b'),
  (SELECT avg(d) AS i, count(*) AS j, sum(DISTINCT d) AS l FROM large WHERE s = 'none');
