-- broadcast
SELECT title, days FROM loans JOIN books USING (book);
-- broadcast_packed_keys
SELECT visit FROM visits v JOIN members m ON v.member = m.member AND v.branch = m.branch;
-- broadcast_several_keys
SELECT loan FROM loans l JOIN books b ON l.book = b.book AND l.note = b.title AND l.days < b.shelf;
-- broadcast_computed_key
SELECT loan FROM loans l LEFT JOIN books b ON l.days = b.shelf + 1;
-- null_safe
SELECT loan FROM loans l JOIN members m ON l.member <=> m.member AND l.note <=> m.name;
-- null_safe_types
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT a.id FROM oddities a JOIN oddities b ON a.stamp <=> b.stamp AND a.term <=> b.term AND a.lapse <=> b.lapse AND a.raw <=> b.raw;
-- float_key
SELECT * FROM members JOIN books ON rating = weight;
-- collated_key
SELECT a.id FROM oddities a JOIN oddities b ON a.folded = b.folded;
-- struct_key
SELECT a.member FROM profiles a JOIN profiles b ON a.home = b.home;
-- full_outer
SELECT * FROM members FULL JOIN loans USING (member);
-- right_outer
SET spark.sql.autoBroadcastJoinThreshold=20k;
SELECT name, loan FROM loans RIGHT JOIN members USING (member);
-- merge_three
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT name FROM loans JOIN members USING (member) JOIN visits USING (member);
-- merge_keys_reordered
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT * FROM (SELECT member, book, count(*) FROM loans GROUP BY member, book) l JOIN reviews r ON l.book = r.book AND l.member = r.member;
-- merge_on_fewer_keys
SET spark.sql.autoBroadcastJoinThreshold=-1;
SET spark.sql.requireAllClusterKeysForCoPartition=false;
SELECT * FROM reviews r JOIN loans l ON l.book = r.book AND l.member = r.member;
-- shuffled_hash
SET spark.sql.autoBroadcastJoinThreshold=1k;
SET spark.sql.join.preferSortMergeJoin=false;
SELECT * FROM loans JOIN members USING (member);
-- hint_broadcast
SELECT /*+ BROADCAST(loans) */ name FROM loans JOIN members USING (member);
-- hint_broadcast_unusable
SELECT /*+ BROADCAST(loans) */ name FROM loans LEFT JOIN members USING (member);
-- hint_merge
SELECT /*+ MERGE(members) */ name FROM loans JOIN members USING (member);
-- hint_hash
SELECT /*+ SHUFFLE_HASH(loans) */ name FROM loans LEFT JOIN members USING (member);
-- hint_hash_full
SELECT /*+ SHUFFLE_HASH(loans, members) */ name FROM loans FULL JOIN members USING (member);
-- hint_replicate
SELECT /*+ SHUFFLE_REPLICATE_NL(loans) */ name FROM loans l JOIN members m ON l.member = m.member AND days > branch;
-- hints_conflict
SELECT /*+ SHUFFLE_HASH(loans), MERGE(members) */ name FROM loans JOIN members USING (member);
-- semi
SELECT name FROM members WHERE member IN (SELECT member FROM loans WHERE days > 3);
-- anti
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT name FROM members m WHERE NOT EXISTS (SELECT 1 FROM loans l WHERE l.member = m.member AND days > branch);
-- existence
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT name FROM members m WHERE active OR EXISTS (SELECT 1 FROM loans l WHERE l.member = m.member);
-- existence_nested_loop
SELECT name, member NOT IN (SELECT member FROM loans) FROM members;
-- null_aware_anti
SELECT name FROM members WHERE member NOT IN (SELECT member FROM loans);
-- null_aware_anti_off
SET spark.sql.optimizeNullAwareAntiJoin=false;
SELECT name FROM members WHERE member NOT IN (SELECT member FROM loans);
-- not_in_pair
SELECT loan FROM loans WHERE (member, book) NOT IN (SELECT member, book FROM reviews);
-- single
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT loan, (SELECT name FROM members m WHERE m.member = l.member) FROM loans l;
-- single_broadcast
SELECT loan, (SELECT name FROM members m WHERE m.member = l.member) FROM loans l;
-- correlated_count
SELECT name, (SELECT count(*) FROM loans l WHERE l.member > m.member) FROM members m;
-- lateral
SELECT name, days FROM members m, LATERAL (SELECT days FROM loans l WHERE l.member = m.member ORDER BY days LIMIT 2);
-- nested_loop
SELECT name, title FROM members JOIN books ON rating < price;
-- nested_loop_full
SELECT name, title FROM members FULL JOIN books ON rating < price;
-- nested_loop_outer_side
SET spark.sql.autoBroadcastJoinThreshold=20k;
SELECT * FROM members LEFT JOIN loans ON rating < days;
-- last_resort
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT name, title FROM members RIGHT JOIN books ON rating < price;
-- cartesian
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT name, title FROM members CROSS JOIN books;
-- cartesian_condition
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT name, title FROM members JOIN books ON rating < price;
-- subquery_in_key
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT name FROM members m JOIN loans l ON m.member + (SELECT max(shelf) FROM books) = l.member;
-- subquery_in_outer_condition
SELECT name FROM members m FULL JOIN loans l ON m.member = l.member AND l.days IN (SELECT shelf FROM books);
-- with_cbo
SET spark.sql.cbo.enabled=true;
SET spark.sql.autoBroadcastJoinThreshold=2k;
SELECT * FROM loans JOIN members USING (member) JOIN books USING (book) WHERE days = 3 AND loan < 500 AND shelf IN (1, 2);
-- bloom_filter
SET spark.sql.autoBroadcastJoinThreshold=-1;
SET spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold=1;
SELECT loan FROM loans JOIN members USING (member) WHERE name = 'name 3';
-- no_reuse
SET spark.sql.exchange.reuse=false;
SET spark.sql.execution.reuseSubquery=false;
SELECT * FROM loans l JOIN members a ON l.member = a.member JOIN members b ON l.days = b.member WHERE loan > (SELECT max(book) FROM books);
-- before_settings
SET spark.sql.autoBroadcastJoinThreshold=1k;
SELECT name, sum(fine) FROM loans JOIN members USING (member) GROUP BY name;
-- after_settings
SET spark.sql.autoBroadcastJoinThreshold=1k;
SET spark.sql.join.preferSortMergeJoin=false;
SET spark.sql.shuffle.partitions=77;
SELECT name, sum(fine) FROM loans JOIN members USING (member) GROUP BY name;
-- cast_keys
SELECT name, days FROM loans JOIN (SELECT CAST(member AS BIGINT) AS code, name FROM members) ON member = code;
