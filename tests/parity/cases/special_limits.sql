-- limit
SELECT * FROM members LIMIT 5;
-- limit_offset
SELECT name FROM members LIMIT 5 OFFSET 2;
-- offset
SELECT name FROM members OFFSET 2;
-- top_k
SELECT name FROM members ORDER BY rating DESC LIMIT 5;
-- top_k_offset
SELECT * FROM members ORDER BY name LIMIT 5 OFFSET 2;
-- top_k_inside
SELECT name, count(*) FROM (SELECT name FROM members ORDER BY name LIMIT 9) GROUP BY name;
-- top_k_too_large
SET spark.sql.execution.topKSortFallbackThreshold=3;
SELECT name FROM members ORDER BY rating LIMIT 5;
-- sorted_offset_inside
SELECT count(name) FROM (SELECT name FROM members ORDER BY rating OFFSET 5);
-- sorted_limit_inside
SET spark.sql.execution.topKSortFallbackThreshold=3;
SELECT upper(name) FROM (SELECT name FROM members ORDER BY rating LIMIT 5) WHERE name > 'a';
-- limit_inside
SELECT sum(days) FROM (SELECT days FROM loans LIMIT 5);
-- limit_offset_inside
SELECT sum(days) FROM (SELECT days FROM loans LIMIT 5 OFFSET 3);
-- offset_then_limit
SELECT * FROM (SELECT days FROM loans LIMIT 9) OFFSET 3;
-- limit_over_union
SELECT member FROM members UNION ALL SELECT member FROM loans LIMIT 4;
-- limit_over_outer_join
SELECT * FROM members LEFT JOIN loans USING (member) LIMIT 4;
-- limit_over_grouping
SELECT DISTINCT days FROM loans LIMIT 4;
-- limits_joined
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT * FROM (SELECT member FROM loans LIMIT 5) JOIN (SELECT member FROM members LIMIT 6) USING (member);
-- limit_zero
SELECT * FROM members LIMIT 0;
