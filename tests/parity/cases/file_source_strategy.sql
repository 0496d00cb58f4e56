-- whole_table
SELECT * FROM members;
-- reordered
SELECT name, member FROM members WHERE member > 3;
-- no_columns
SELECT count(*) FROM visits WHERE branch = 2;
-- partition_and_data
SELECT visit FROM visits WHERE branch > 2 AND minutes < 10 AND (branch = 3 AND member = 1 OR branch = 4 AND member = 2);
-- mixed_predicate
SELECT visit FROM visits WHERE branch + minutes > 7;
-- letter_case
SELECT NAME, Member FROM members WHERE MEMBER > 3 AND Name IS NOT NULL;
-- pushed_kinds
SELECT member FROM members WHERE active AND name LIKE '%e' AND name LIKE '%am%' AND 5 < member AND branch <=> 3 AND NOT rating = 1.5 AND joined IN (DATE '2020-02-01', DATE '2020-01-05');
-- pushed_set
SELECT loan FROM loans WHERE days IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, NULL) AND taken > TIMESTAMP '1970-02-01 10:00:00' AND taken < TIMESTAMP '1999-02-01 10:00:00.25' AND fine >= 1.5;
-- pushed_odd_types
SELECT id FROM oddities WHERE stamp > TIMESTAMP_NTZ '2020-01-01 00:00:00' AND term = INTERVAL '1-2' YEAR TO MONTH AND lapse < INTERVAL '1 02:03:04.5' DAY TO SECOND AND `two words` = 1;
-- padded_char
SELECT code, label FROM oddities WHERE code = 'ab' AND label = 'c';
-- collated_filter
SELECT id FROM oddities WHERE folded = 'a' OR folded > 'x' OR folded IN ('b', 'c') OR startswith(folded, 'q');
-- nested_parquet
SELECT place.y FROM oddities WHERE place.x > 1 AND scores[0] > 2;
-- struct_equality.differs
SELECT id FROM oddities WHERE place = named_struct('x', 1D, 'y', 2);
-- nested_json
SELECT home.city FROM profiles WHERE home.zip = 3 AND member > 1;
-- variant
SELECT doc:a::int FROM oddities WHERE id = 1;
-- csv
SELECT room FROM shelves WHERE shelf <> 2;
-- text
SELECT * FROM notices WHERE value LIKE 'line%';
-- nondeterministic_above
SELECT name FROM (SELECT * FROM members WHERE member > 5) WHERE rand(1) < 0.5;
-- nondeterministic_below
SELECT name FROM (SELECT * FROM members WHERE rand(1) < 0.5) WHERE member > 5;
-- nondeterministic_project
SELECT r + r FROM (SELECT rand(1) AS r FROM members WHERE member > 5) WHERE r > 0.1;
-- expensive_alias
SELECT h, h + 1 FROM (SELECT hash(name) AS h FROM members) WHERE h > 0;
-- file_metadata.differs
SELECT _metadata.file_name, name FROM members WHERE _metadata.file_size > 0;
-- row_index.differs
SELECT _metadata.row_index, visit FROM visits;
-- input_file
SELECT input_file_name(), member FROM members;
-- bucket_unneeded
SELECT * FROM copies WHERE book = 7;
-- bucket_pruned
SELECT book, count(*) FROM copies WHERE book IN (1, 2, 3) OR book IS NULL GROUP BY book;
-- bucket_pruned_string
SELECT author, count(*) FROM authors WHERE author IN ('author 1', 'author 22', 'é', 'abcd') GROUP BY author;
-- bucket_not_read
SELECT wear, count(*) FROM copies GROUP BY wear;
-- bucket_other_key
SELECT wear, max(book) FROM copies GROUP BY wear;
-- bucket_off
SET spark.sql.sources.bucketing.enabled=false;
SELECT book, count(*) FROM copies GROUP BY book;
-- bucket_join
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT * FROM copies JOIN reviews USING (book);
-- bucket_join_unbucketed
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT * FROM copies JOIN books USING (book);
-- bucket_sorted
SET spark.sql.autoBroadcastJoinThreshold=-1;
SET spark.sql.legacy.bucketedTableScan.outputOrdering=true;
SELECT * FROM copies a JOIN copies b USING (book);
-- bucket_coalesced.differs
SET spark.sql.autoBroadcastJoinThreshold=-1;
SET spark.sql.bucketing.coalesceBucketsInJoin.enabled=true;
SELECT * FROM copies JOIN reviews USING (book);
-- bucket_union
SELECT book FROM copies UNION ALL SELECT book FROM copies WHERE wear = 1;
-- bucket_union_grouped
SELECT book FROM copies UNION SELECT book FROM copies WHERE wear = 1;
-- pruned_dynamically
SELECT visit FROM visits JOIN members USING (branch) WHERE name = 'name 3';
-- pruning_dropped
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT visit FROM visits JOIN members USING (branch) WHERE name = 'name 3';
-- pruning_by_subquery
SET spark.sql.autoBroadcastJoinThreshold=-1;
SET spark.sql.optimizer.dynamicPartitionPruning.reuseBroadcastOnly=false;
SELECT visit FROM visits JOIN members USING (branch) WHERE name = 'name 3';
-- pruning_two_keys
SELECT visit FROM visits v JOIN (SELECT DISTINCT member, branch FROM members WHERE name = 'name 3') m ON v.member = m.member AND v.branch = m.branch;
-- pruning_by_join
SELECT visit FROM visits v JOIN (SELECT m.* FROM members m LEFT SEMI JOIN loans l ON m.member = l.member WHERE name = 'a') m ON v.branch = m.branch;
-- scalar_on_partition
SELECT visit FROM visits WHERE branch = (SELECT max(branch) FROM members) AND minutes > (SELECT min(days) FROM loans);
-- constant_subquery
SELECT visit FROM visits WHERE EXISTS (SELECT 1 FROM members WHERE active);
-- not_vectorized
SET spark.sql.parquet.enableVectorizedReader=false;
SELECT name FROM members WHERE active;
-- few_codegen_fields
SET spark.sql.codegen.maxFields=3;
SELECT member, name, branch, joined FROM members WHERE active ORDER BY name;
