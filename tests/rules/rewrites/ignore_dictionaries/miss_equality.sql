SELECT count(*) FROM ledger WHERE amount BETWEEN 1.5 AND 20 AND account = 7;
