SELECT count(*), sum(running) FROM (
  SELECT sum(n) OVER (PARTITION BY odd ORDER BY amount) AS running
  FROM (SELECT id % 2 AS odd, amount, count(*) AS n FROM ledger GROUP BY 1, 2));
