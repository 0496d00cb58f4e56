-- Tables of one shape, one of them empty, with nulls, duplicates, NaN, -0.0, a collation, and values that raise
-- under ANSI: `digits` is no number, `divisor` is zero and `big` overflows a sum wherever `k` is 6, which `keys` lacks.
CREATE TEMPORARY VIEW awkward AS SELECT
  id,
  if(id % 11 = 0, NULL, int(id % 7)) AS k,
  element_at(array(0.0D, -0.0D, double('NaN'), 1.5D, NULL), int(id % 5) + 1) AS f,
  element_at(array('a', 'A', 'b', NULL), int(id % 4) + 1) AS s,
  collate(element_at(array('x', 'X', 'y'), int(id % 3) + 1), 'UTF8_LCASE') AS c,
  if(id % 9 = 0, NULL, cast(id % 13 / 4 AS decimal(7, 2))) AS d,
  if(id % 7 = 6, 'many', string(id % 3)) AS digits,
  if(id % 7 = 6, 0, id % 3 + 1) AS divisor,
  if(id % 7 = 6, 9223372036854775807, id) AS big
FROM range(0, 200, 1, 2);

CREATE TABLE large USING parquet AS SELECT * FROM awkward;
CREATE TABLE small USING parquet AS SELECT * FROM awkward WHERE id < 15;
CREATE TABLE twice USING parquet AS SELECT * FROM awkward WHERE id < 8 UNION ALL SELECT * FROM awkward WHERE id < 8;
CREATE TABLE empty USING parquet AS SELECT * FROM awkward WHERE false;
CREATE TABLE scattered USING parquet AS SELECT /*+ REPARTITION(12) */ * FROM awkward;
CREATE TABLE bucketed USING parquet CLUSTERED BY (id) INTO 4 BUCKETS AS SELECT * FROM awkward;
CREATE TABLE keys USING parquet AS SELECT int(id) AS k, id % 2 AS odd FROM range(0, 6, 1, 1);

-- Wide decimals of both signs. The digits of `huge` fit a bigint, but their sum does not. `price` is null where `k` is 5.
CREATE TABLE prices USING parquet AS SELECT
  id, k, s,
  if(k = 5 OR id % 10 = 0, NULL, cast((id * 7919 % 1000 - 400) / 100 AS decimal(15, 2))) AS price,
  cast(id % 11 / 100 AS decimal(15, 2)) AS discount,
  cast(id * 0.000007 AS decimal(30, 6)) AS rate,
  cast(9000000000000000.00 - id AS decimal(18, 2)) AS huge,
  int(id % 5) AS quantity
FROM awkward;

-- A calendar, in which a year or a season is an unbroken run of days.
CREATE TABLE days USING parquet AS SELECT
  int(id) AS day,
  int(2000 + id div 3) AS year,
  element_at(array('winter', 'spring', 'summer', 'autumn'), int(id div 2) + 1) AS season,
  if(id = 2, NULL, id) AS holiday
FROM range(0, 8, 1, 1);

-- One file of about 7 MB in several row groups, with a long dictionary for `amount`.
CREATE TABLE ledger USING parquet OPTIONS ('parquet.block.size' = 1000000) AS SELECT
  id,
  if(id % 11 = 0, NULL, int(id % 1000)) AS account,
  if(id % 13 = 0, NULL, cast(pmod(hash(id), 20000) / 100 AS decimal(7, 2))) AS amount,
  md5(string(id)) AS note
FROM range(0, 170000, 1, 1);

-- Only `k` and `line` together are a key of `lines`. In `doubled` one such pair repeats.
CREATE TABLE lines USING parquet AS SELECT int(id % 6) AS k, id div 6 AS line, id FROM range(0, 18, 1, 1);
CREATE TABLE doubled USING parquet AS SELECT * FROM lines UNION ALL SELECT 1, 1, 99;
