-- global
SELECT count(*), sum(fine), avg(days) FROM loans;
-- grouped
SELECT days % 3, sum(fine) / count(*), sum(fine) FROM loans GROUP BY days % 3 HAVING max(loan) > 3;
-- filtered
SELECT days, sum(fine) FILTER (WHERE member > 3), count(*) FROM loans GROUP BY days;
-- sorted
SELECT days, max(note) FROM loans GROUP BY days;
-- sorted_global
SELECT max(note), first(note) FROM loans;
-- objects
SELECT days, collect_list(note), percentile_approx(fine, 0.5), count(*) FROM loans GROUP BY days;
-- objects_more
SELECT median(days), mode(member), percentile(days, array(0.1, 0.9)), collect_set(book) FROM loans;
-- imperative
SELECT days, approx_count_distinct(member, 0.3) FROM loans GROUP BY days;
-- imperative_wide
SELECT approx_count_distinct(member) FROM loans;
-- list_agg
SELECT days, listagg(DISTINCT note, ',') WITHIN GROUP (ORDER BY note) FROM loans GROUP BY days;
-- list_agg_plain
SELECT listagg(note, ',') WITHIN GROUP (ORDER BY loan DESC) FROM loans;
-- statistics
SELECT stddev(days), corr(days, member), bool_and(days > 1), max_by(loan, days), count_if(days > 2), any_value(book) FROM loans;
-- distinct
SELECT days, count(DISTINCT member), sum(fine) FROM loans GROUP BY days;
-- distinct_global
SELECT count(DISTINCT member), sum(DISTINCT member) FROM loans;
-- distinct_computed
SELECT count(DISTINCT member + 1), max(note) FROM loans GROUP BY days;
-- distinct_pair
SELECT count(DISTINCT member, book) FROM loans;
-- distinct_of_key
SELECT days, count(DISTINCT days) FROM loans GROUP BY days;
-- distinct_constant
SELECT days, count(DISTINCT 1) FROM loans GROUP BY days;
-- distinct_float
SELECT branch, count(DISTINCT rating), avg(DISTINCT rating) FROM members GROUP BY branch;
-- distinct_objects
SELECT days, collect_list(DISTINCT member), count(*) FROM loans GROUP BY days;
-- distinct_filtered
SELECT count(DISTINCT member) FILTER (WHERE days > 1), sum(days) FILTER (WHERE book > 1) FROM loans;
-- distinct_beside_filtered
SELECT count(DISTINCT member), sum(days) FILTER (WHERE book > 1) FROM loans GROUP BY note;
-- distinct_several
SELECT days, count(DISTINCT member), count(DISTINCT book), max(loan) FROM loans GROUP BY days;
-- distinct_on_buckets
SELECT book, count(DISTINCT wear), sum(copy) FROM copies GROUP BY book;
-- distinct_alone_on_buckets
SELECT book, count(DISTINCT wear) FROM copies GROUP BY book;
-- float_key
SELECT rating, count(*) FROM members GROUP BY rating;
-- float_key_sorted
SELECT rating, max(name) FROM members GROUP BY rating;
-- struct_key
SELECT place, count(*) FROM oddities GROUP BY place;
-- array_key
SELECT scores, count(*) FROM oddities GROUP BY scores;
-- map_key
SELECT extras, count(*) FROM oddities GROUP BY extras;
-- collated_key
SELECT folded, count(*) FROM oddities GROUP BY folded;
-- intervals
SELECT sum(term), avg(lapse), min(stamp), max(raw) FROM oddities;
-- constant_key
SELECT 'a', count(*) FROM loans GROUP BY 1;
-- rollup
SELECT days, member, grouping_id(), sum(fine) FROM loans GROUP BY ROLLUP (days, member);
-- grouping_sets
SELECT days, book, count(DISTINCT member) FROM loans GROUP BY GROUPING SETS ((days), (book), ());
-- pivot
SELECT * FROM (SELECT days, member, fine FROM loans) PIVOT (sum(fine) FOR days IN (1, 2, 3));
-- twice
SELECT days, max(n) FROM (SELECT days, count(*) AS n FROM loans GROUP BY days, member) GROUP BY days;
-- after_merge_join
SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT l.member, sum(days) FROM loans l JOIN members m ON l.member = m.member GROUP BY l.member;
-- one_stage
SET spark.sql.execution.bypassPartialAggregation=true;
SELECT days, sum(fine) FROM loans GROUP BY days;
-- one_stage_float
SET spark.sql.execution.bypassPartialAggregation=true;
SELECT rating, max(name) FROM members GROUP BY rating;
-- one_stage_global
SET spark.sql.execution.bypassPartialAggregation=true;
SELECT sum(fine) FROM loans;
-- no_hashing
SET spark.sql.execution.useHashAggregateExec=false;
SET spark.sql.execution.useObjectHashAggregateExec=false;
SELECT days, collect_set(book), sum(fine) FROM loans GROUP BY days;
-- subquery_inside
SELECT days, sum(member + (SELECT max(member) FROM members)), (SELECT min(book) FROM books) FROM loans GROUP BY days;
-- time_window
SELECT window(taken, '1 day', '12 hours'), count(*) FROM loans GROUP BY 1;
-- session_window
SELECT member, session_window(taken, '1 hour'), count(*) FROM loans GROUP BY member, session_window(taken, '1 hour');
