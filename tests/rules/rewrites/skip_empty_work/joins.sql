SELECT l.id, t.n FROM large l LEFT JOIN (SELECT o.k, count(*) AS n FROM small o JOIN days ON o.k = day WHERE season = 'monsoon' GROUP BY o.k) t USING (k);
