-- running_sum
SELECT loan, sum(days) OVER (PARTITION BY member ORDER BY taken ROWS 2 PRECEDING) FROM loans;
-- whole_table
SELECT loan, avg(days) OVER () FROM loans;
-- longer_order
SELECT rank() OVER (PARTITION BY member ORDER BY days), lag(loan) OVER (PARTITION BY member ORDER BY days, book) FROM loans;
-- shorter_order
SELECT rank() OVER (PARTITION BY member ORDER BY days, book), sum(loan) OVER (PARTITION BY member) FROM loans;
-- two_partitions
SELECT max(days) OVER (PARTITION BY member), ntile(3) OVER (PARTITION BY member, book ORDER BY loan DESC) FROM loans;
-- float_partition
SELECT count(*) OVER (PARTITION BY rating) FROM members;
-- over_grouping
SELECT days, sum(count(*)) OVER (PARTITION BY days), collect_list(days) OVER (ORDER BY days RANGE 1 PRECEDING) FROM loans GROUP BY days;
-- then_grouped
SELECT member, max(r) FROM (SELECT member, row_number() OVER (PARTITION BY member ORDER BY loan) AS r FROM loans) GROUP BY member;
-- group_limit
SELECT * FROM (SELECT loan, rank() OVER (PARTITION BY member ORDER BY fine DESC) AS r FROM loans) WHERE r <= 3;
-- group_limit_on_buckets
SELECT * FROM (SELECT copy, row_number() OVER (PARTITION BY book ORDER BY wear) AS r FROM copies) WHERE r = 1;
-- group_limit_global
SELECT * FROM (SELECT loan, dense_rank() OVER (ORDER BY fine) AS r FROM loans) WHERE r < 3;
-- row_number_global
SELECT * FROM (SELECT loan, row_number() OVER (ORDER BY fine) AS r FROM loans) WHERE r < 3;
-- limit_over_window
SELECT loan, rank() OVER (PARTITION BY member ORDER BY fine) FROM loans LIMIT 3;
