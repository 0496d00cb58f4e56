SELECT * FROM
  (SELECT count(*) AS a, sum(d) AS b FROM large JOIN keys USING (k) WHERE odd = 1 AND s = 'a'),
  (SELECT count(*) AS c, avg(f) AS e FROM large JOIN keys USING (k) WHERE odd = 0 AND id > 50),
  (SELECT count(*) AS g, max(s) AS h FROM large JOIN keys USING (k) WHERE odd = 1 AND s = 'none');
