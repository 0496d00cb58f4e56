SET parquet.filter.dictionary.enabled=true;
SELECT count(*) FROM ledger WHERE amount BETWEEN 1.5 AND 20 OR amount BETWEEN 150 AND 160.25;
