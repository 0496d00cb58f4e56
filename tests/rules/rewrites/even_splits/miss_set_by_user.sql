SET spark.sql.files.maxPartitionBytes=64MB;
SELECT account, count(amount), max(note) FROM ledger GROUP BY account;
