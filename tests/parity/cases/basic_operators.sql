-- one_row
SELECT 1 + 1, (SELECT max(days) FROM loans);
-- one_row_grouped
SELECT count(*) FROM (SELECT explode(array(1, 2)));
-- values
SELECT * FROM VALUES (1, 'a'), (2, 'b') AS t(n, s);
-- values_joined
SELECT s, name FROM VALUES (1, 'a'), (2, 'b') AS t(n, s) JOIN members ON n = member ORDER BY s;
-- values_grouped
SELECT n, count(*) FROM VALUES (1), (2) AS t(n) GROUP BY n;
-- values_union
SELECT 1 UNION SELECT 2 UNION ALL SELECT * FROM VALUES (3), (4);
-- empty
SELECT name FROM members WHERE 1 = 0;
-- range
SELECT id FROM range(10) ORDER BY id;
-- range_descending
SELECT id, count(*) FROM range(10, 0, -2, 1) GROUP BY id;
-- range_joined
SELECT /*+ MERGE(a) */ * FROM range(100) a JOIN range(0, 50, 1, 3) b USING (id);
-- range_huge.differs
SELECT id FROM range(9007199254740993, 9223372036854775807, 1000000000000000001);
-- sample
SELECT name FROM members TABLESAMPLE (10 PERCENT) REPEATABLE (7) WHERE active;
-- sample_buckets
SELECT count(*) FROM loans TABLESAMPLE (BUCKET 1 OUT OF 4000) REPEATABLE (1);
-- explode
SELECT member, tag FROM profiles LATERAL VIEW explode(tags) t AS tag WHERE tag > 'a';
-- explode_outer
SELECT k, v, p FROM oddities LATERAL VIEW OUTER explode(extras) t AS k, v LATERAL VIEW posexplode(scores) u AS p, s;
-- stack
SELECT stack(2, member, days), json_tuple(note, 'a') FROM loans;
-- table_function
SELECT * FROM inline(array(struct(1, 'a')));
-- unpivot
SELECT * FROM (SELECT loan, member, days FROM loans) UNPIVOT (v FOR k IN (member, days));
-- interpreted
SELECT transform(tags, t -> upper(t)), exists(tags, t -> t = 'x') FROM profiles WHERE member > 1;
-- lambdas_reused
SET spark.sql.autoBroadcastJoinThreshold=-1;
WITH t AS (SELECT member, size(filter(tags, t -> t > 'a')) AS n FROM profiles) SELECT * FROM t a JOIN t b USING (member);
-- union_of_scans
SELECT book FROM books UNION ALL SELECT book FROM loans;
-- union_filtered
SELECT book FROM books WHERE shelf = 1 UNION ALL SELECT book FROM loans WHERE days = 1;
-- union_random
SELECT rand(1) FROM books UNION ALL SELECT rating FROM members;
-- union_file_name
SELECT input_file_name() FROM books UNION ALL SELECT name FROM members;
-- union_partitioned
SELECT member, sum(n) FROM (SELECT member, count(*) AS n FROM loans GROUP BY member UNION ALL SELECT member, count(*) FROM visits GROUP BY member) GROUP BY member;
-- union_of_totals
SELECT max(n) FROM (SELECT count(*) AS n FROM loans UNION ALL SELECT count(*) FROM visits);
-- union_structs
SELECT named_struct('a', member) FROM members UNION ALL SELECT named_struct('a', 1) FROM books;
-- intersect
SELECT book FROM books INTERSECT SELECT book FROM loans;
-- except_all
SELECT book FROM books EXCEPT ALL SELECT book FROM loans;
-- intersect_all
SELECT book FROM books INTERSECT ALL SELECT book FROM loans;
-- repartition
SELECT /*+ REPARTITION(3) */ name FROM members;
-- repartition_one
SELECT /*+ REPARTITION(1, name) */ name FROM members;
-- repartition_bare
SELECT /*+ REPARTITION */ name FROM members;
-- repartition_then_group
SELECT days, count(*) FROM (SELECT /*+ REPARTITION(5, days) */ * FROM loans) GROUP BY days;
-- repartition_needless
SELECT /*+ REPARTITION(days) */ days, count(*) FROM loans GROUP BY days;
-- repartition_needless_hidden
SELECT n FROM (SELECT /*+ REPARTITION(days) */ days, count(*) AS n FROM loans GROUP BY days);
-- repartition_under_join
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT * FROM (SELECT /*+ REPARTITION(5, member) */ * FROM loans) JOIN (SELECT /*+ REPARTITION(300, member) */ * FROM members) USING (member);
-- repartition_by_range
SELECT /*+ REPARTITION_BY_RANGE(4, days) */ * FROM loans SORT BY days;
-- rebalance
SELECT /*+ REBALANCE */ name FROM members;
-- rebalance_by_keys
SELECT /*+ REBALANCE(3, name) */ name FROM members;
-- rebalance_one
SELECT /*+ REBALANCE(1, name) */ name FROM members;
-- coalesce
SELECT count(*) FROM (SELECT /*+ COALESCE(1) */ name FROM members);
-- coalesce_some
SELECT /*+ COALESCE(3) */ name FROM members;
-- cluster_by
SELECT member, days FROM loans CLUSTER BY member;
-- distribute_by
SELECT member, days FROM loans DISTRIBUTE BY member + 1 SORT BY days DESC;
-- sort_under_shuffle
SELECT /*+ REPARTITION(3) */ * FROM (SELECT member, rand(1) FROM loans SORT BY days);
-- sort_by_subquery
SELECT name FROM members ORDER BY member + (SELECT max(days) FROM loans);
-- shared_cte
WITH t AS (SELECT member, rand(1) AS r FROM members) SELECT * FROM t a JOIN t b USING (member);
-- merged_subqueries
SELECT (SELECT max(days) FROM loans), (SELECT min(days) FROM loans), (SELECT max(name) FROM members WHERE member > (SELECT avg(days) FROM loans));
-- recursive
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 5) SELECT * FROM t;
-- recursive_join
WITH RECURSIVE t(m) AS (SELECT member FROM members WHERE active UNION ALL SELECT days FROM t JOIN loans ON member = m WHERE days < m) SELECT m, count(*) FROM t GROUP BY m;
-- insert
INSERT INTO members SELECT * FROM members WHERE active;
-- insert_values
INSERT INTO shelves VALUES (1, 'a');
-- insert_partitioned
INSERT OVERWRITE archive SELECT max(loan), days, member FROM loans GROUP BY days, member;
-- insert_static_partition
INSERT INTO archive PARTITION (member = 1) SELECT loan, days FROM loans;
-- insert_bucketed
INSERT INTO copies SELECT loan, book, days FROM loans;
-- insert_hive
INSERT INTO hive_text PARTITION (branch = 2) SELECT member, name FROM members ORDER BY name;
-- insert_jdbc
INSERT INTO suppliers SELECT book, shelf FROM books;
-- insert_catalog.differs
INSERT INTO derby.APP.SUPPLIERS SELECT book, shelf FROM books;
-- insert_directory
INSERT OVERWRITE DIRECTORY 'out' USING csv SELECT name FROM members;
-- create_as
CREATE TABLE made USING parquet AS SELECT days, count(*) AS n FROM loans GROUP BY days;
-- show_tables.differs
SHOW TABLES;
-- drop_table.differs
DROP TABLE books;
-- analyze.differs
ANALYZE TABLE books COMPUTE STATISTICS;
-- interpreted_generator
SELECT * FROM sql_keywords() WHERE reserved;
-- insert_hive_directory
INSERT OVERWRITE DIRECTORY 'out' STORED AS TEXTFILE SELECT name FROM members;
