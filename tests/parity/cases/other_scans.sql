-- hive_text
SELECT remark FROM hive_text WHERE branch = 1 AND member > 2;
-- hive_whole
SELECT * FROM hive_text;
-- hive_rc
SELECT upper(remark), book FROM hive_rc WHERE book < 9;
-- hive_no_columns
SELECT count(*) FROM hive_text WHERE branch > 0;
-- hive_reordered
SELECT branch, remark FROM hive_text WHERE branch = 1 OR member = 2;
-- hive_computed
SELECT length(remark) + branch + member FROM hive_text WHERE member > 1 AND remark <> 'b';
-- hive_orc
SELECT remark FROM hive_orc WHERE shelf = 1 AND book > 1;
-- hive_parquet
SELECT remark FROM hive_parquet WHERE book > 1;
-- hive_unconverted
SET spark.sql.hive.convertMetastoreParquet=false;
SELECT remark FROM hive_parquet WHERE book > 1;
-- hive_pruned
SELECT remark FROM hive_text JOIN members USING (branch) WHERE name = 'name 3';
-- hive_self_join
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT * FROM hive_rc a JOIN hive_rc b USING (book);
-- hive_transform
SELECT TRANSFORM (member, name) USING 'cat' AS (a, b) FROM members;
-- hive_transform_delimited
SELECT TRANSFORM (member) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' USING 'cat' AS (a INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' FROM members;
-- jdbc_whole
SELECT * FROM suppliers;
-- jdbc_filtered
SELECT lead_days FROM suppliers WHERE book > 3 AND lead_days % 2 = 0;
-- jdbc_computed
SELECT lead_days + 1 FROM suppliers WHERE book IN (1, 2);
-- jdbc_join
SELECT title FROM suppliers JOIN books USING (book);
-- jdbc_catalog
SELECT lead_days FROM derby.APP.SUPPLIERS WHERE book > 3;
-- jdbc_catalog_aggregate
SELECT lead_days, max(book) FROM derby.APP.SUPPLIERS GROUP BY lead_days;
-- jdbc_catalog_limit
SELECT book FROM derby.APP.SUPPLIERS ORDER BY book LIMIT 3;
-- cached_whole
SELECT * FROM cached_staff;
-- cached_filtered
SELECT desk FROM cached_staff WHERE branch = 2;
-- cached_computed
SELECT clerk + 1 FROM cached_staff;
-- cached_lazy
SELECT * FROM cached_totals WHERE clerks > 1;
-- cached_join
SELECT * FROM cached_staff a JOIN cached_staff b USING (branch) JOIN cached_totals USING (branch);
-- cached_range
SELECT id, count(*) FROM cached_range GROUP BY id;
-- cached_union
SELECT id FROM cached_range UNION ALL SELECT book FROM books;
-- hive_dated
SELECT loan FROM hive_days WHERE day > '2024-01-01';
-- cached_sorted
SELECT branch, sum(clerk) FROM cached_clusters GROUP BY branch;
-- cached_pruning
SELECT visit FROM visits JOIN cached_staff USING (branch) WHERE clerk = 3;
-- cached_with_cbo
SET spark.sql.cbo.enabled=true;
SET spark.sql.autoBroadcastJoinThreshold=500;
SELECT * FROM loans JOIN cached_staff ON member = clerk;
