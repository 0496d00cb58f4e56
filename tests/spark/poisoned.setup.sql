-- `orders` is poisoned wherever `kind` is 8 or 9, which no other table has: `divisor` is zero, `digits` is no number
-- and `big` is the greatest bigint. `serial` is near the ends of its type or near 2^53, and a few notes are very long.
CREATE TEMPORARY VIEW source AS SELECT
  id,
  if(id % 23 = 0, NULL, int(id % 10)) AS kind,
  element_at(array(9223372036854775000, -9223372036854775000, 9007199254740900), int(id % 3) + 1) + id % 200 AS serial,
  element_at(array('a', 'A', 'ab', '', NULL), int(id % 5) + 1) AS label,
  repeat(string(id % 7), if(id % 97 = 5, 20000, int(id % 4))) AS note,
  if(id % 13 = 0, NULL, cast((id * 7919 % 1000 - 400) / 100 AS decimal(15, 2))) AS amount,
  element_at(array(0.0D, -0.0D, 2.5D, -1.5D, NULL, 4.0D, 8.0D), int(id % 7) + 1) AS weight,
  int(id % 6) AS units,
  if(id % 10 >= 8 AND id % 23 <> 0, 0, int(id % 2) + 1) AS divisor,
  if(id % 10 >= 8 AND id % 23 <> 0, 'many', string(id % 3)) AS digits,
  if(id % 10 >= 8 AND id % 23 <> 0, 9223372036854775807, id) AS big,
  int(id % 4) AS day
FROM range(0, 400, 1, 2);

CREATE TABLE orders USING parquet AS SELECT * FROM source;
CREATE TABLE orders_by_day USING parquet PARTITIONED BY (day) AS SELECT /*+ COALESCE(1) */ * FROM source;
CREATE TABLE orders_in_buckets USING parquet CLUSTERED BY (id) INTO 2 BUCKETS AS SELECT * FROM source;
CREATE TABLE orders_in_orc USING orc AS SELECT * FROM source;
CREATE TABLE orders_in_json USING json AS SELECT * FROM source;

-- A line of `orders_in_csv` is dropped if `units` is read and is no number.
CREATE TABLE lines USING csv AS SELECT id, kind, serial, label, note, amount, weight,
  if(id % 17 = 3, 'bad', string(units)) AS units, divisor, digits, big, day FROM source;
CREATE TABLE orders_in_csv (id bigint, kind int, serial bigint, label string, note string, amount decimal(15, 2),
  weight double, units int, divisor int, digits string, big bigint, day int)
USING csv OPTIONS (mode 'DROPMALFORMED') LOCATION '${spark.sql.warehouse.dir}/lines';

-- One row for each kind that is sound; the same with a gap; each of those twice; and none.
CREATE TABLE kinds USING parquet AS SELECT
  int(id) AS kind, int(id div 3) AS family, concat('k', id % 3) AS name, if(id = 2, NULL, int(id % 4)) AS day,
  9007199254740990 + id AS serial
FROM range(0, 8, 1, 1);
CREATE TABLE some_kinds USING parquet AS SELECT * FROM kinds WHERE kind <> 4;
CREATE TABLE kinds_twice USING parquet AS SELECT * FROM some_kinds UNION ALL SELECT * FROM some_kinds;
CREATE TABLE no_kinds USING parquet AS SELECT * FROM kinds WHERE false;

CREATE TABLE days USING parquet AS SELECT int(id) AS day, int(id div 2) AS week FROM range(0, 4, 1, 1);
