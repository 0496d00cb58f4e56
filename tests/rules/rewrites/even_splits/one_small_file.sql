SELECT account, count(amount), max(note) FROM ledger GROUP BY account;
