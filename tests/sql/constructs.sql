-- What the front end reads, over the tables of tests/rules/optimizer/catalog.sql. Each case follows its name.
-- full_using
SELECT depot, name, city FROM drivers FULL JOIN depots USING (depot);
-- natural_join
SELECT * FROM drivers NATURAL JOIN depots;
-- grouping_sets
SELECT city, grouping(bays), count(*) FROM depots GROUP BY GROUPING SETS ((city), (city, bays), ()) ORDER BY 1;
-- group_by_all
FROM parcels SELECT year(sent) AS y, sum(fee) AS fees GROUP BY ALL HAVING fees > 1 ORDER BY ALL;
-- hidden_sort_key
SELECT name AS who FROM drivers r ORDER BY r.rating DESC NULLS FIRST;
-- named_window
SELECT lag(fee, 2) OVER w, avg(driver) OVER (ORDER BY sent RANGE INTERVAL 1 DAY PRECEDING) FROM parcels WINDOW w AS (PARTITION BY depot ORDER BY sent);
-- cte_twice
WITH busy(d, n) AS (SELECT depot, count(*) FROM parcels GROUP BY 1) SELECT a.n - b.n FROM busy a JOIN busy b ON a.d = b.d + 1;
-- recursion
WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 5) SELECT * FROM up;
-- pivot
SELECT * FROM (SELECT depot, status, fee FROM parcels) PIVOT (max(fee) FOR status IN ('lost', 'late' AS delayed));
-- pivot_of_text
SELECT * FROM (SELECT depot, driver, status FROM parcels) PIVOT (max(status) FOR depot IN (1, 2));
-- unpivot
SELECT role, id FROM parcels UNPIVOT (id FOR role IN (driver, depot AS base));
-- sample
SELECT parcel FROM parcels TABLESAMPLE (5 PERCENT) REPEATABLE (7) WHERE fee > 1;
-- lambdas
SELECT aggregate(licences, 0, (n, l) -> n + length(l)) FROM drivers WHERE exists(licences, l -> l = name);
-- generator_over_aggregate
SELECT explode(sequence(min(depot), max(depot))) AS depot FROM depots;
-- json
SELECT a, from_json(status, 'b INT').b FROM parcels LATERAL VIEW json_tuple(status, 'a') t AS a;
-- within_group
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY fee), count(*) FILTER (WHERE fee > 1) FROM parcels;
-- coercion
SELECT fee * driver, fee / 3, depot + 1.5D, date(sent) + 1, sent - INTERVAL 1 DAY 2 HOURS FROM parcels WHERE depot = '1';
-- patterns
SELECT decode(depot, 1, 'one', 'many'), struct(*) FROM depots WHERE city LIKE ANY ('a%', '%b') AND city NOT LIKE '!%' ESCAPE '!';
-- star_except
SELECT * EXCEPT (licences, home), home.* FROM drivers CLUSTER BY depot;
-- insert_columns
INSERT INTO depots (city, depot) SELECT name, driver FROM drivers;
-- insert_by_name
WITH new AS (SELECT 'a' AS city, 1 AS depot) INSERT INTO depots BY NAME SELECT * FROM new;
