SELECT count(*), sum(running), max(running) FROM (
  SELECT sum(sum(id)) OVER (PARTITION BY account ORDER BY amount) AS running FROM ledger GROUP BY account, amount);
