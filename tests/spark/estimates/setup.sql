-- The calendar is far longer than the five years that have sales, and each basket has ten lines.
CREATE TABLE days USING parquet AS
SELECT id AS day, date, year(date) AS year, month(date) AS month
FROM (SELECT id, date_add(DATE '1950-01-01', int(id)) AS date FROM range(0, 36500, 1, 1));

CREATE TABLE items USING parquet AS
SELECT id AS item, concat('brand ', id % 40) AS brand, id % 40 % 4 AS aisle, CAST(id / 10 AS decimal(9, 2)) AS price,
  id % 3 = 0 AS fresh
FROM range(0, 2000, 1, 1);

CREATE TABLE sales USING parquet AS
SELECT id DIV 10 AS basket, 18262 + pmod(hash(id DIV 10), 1826) AS day, pmod(hash(id, 1), 2000) AS item,
  if(id DIV 10 % 20 = 0, NULL, pmod(hash(id DIV 10, 2), 5000)) AS customer, pmod(hash(id, 3), 100) AS quantity,
  if(id % 50 = 0, 'returned late', 'plain goods') AS note
FROM range(0, 200000, 1, 4);

CREATE TABLE refunds USING parquet AS SELECT DISTINCT basket, item FROM sales WHERE quantity < 10;

CREATE TABLE stock USING parquet PARTITIONED BY (date) AS
SELECT id % 2000 AS item, date_add(DATE '2001-01-01', int(id DIV 2000)) AS date FROM range(0, 20000, 1, 1);

-- Layouts for splitting.
CREATE TABLE small_files USING csv AS SELECT id FROM range(0, 9000, 1, 45);
CREATE TABLE one_file USING csv AS SELECT id FROM range(0, 100000, 1, 1);
CREATE TABLE zipped USING csv OPTIONS (compression 'gzip') AS SELECT string(id) AS line FROM range(0, 60000, 1, 3);
CREATE TABLE bucketed USING parquet CLUSTERED BY (id) INTO 7 BUCKETS AS SELECT id FROM range(0, 1000, 1, 2);
CREATE TABLE hive_text STORED AS TEXTFILE AS SELECT id FROM range(0, 50000, 1, 3);
CREATE TABLE hive_parts (id bigint) PARTITIONED BY (part int) STORED AS RCFILE;
INSERT INTO hive_parts PARTITION (part = 1) SELECT id FROM range(0, 900, 1, 2);
INSERT INTO hive_parts PARTITION (part = 2) SELECT id FROM range(0, 900, 1, 3);
CREATE TABLE hive_combined
STORED AS INPUTFORMAT 'org.apache.hadoop.mapred.lib.CombineTextInputFormat'
OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'
AS SELECT 100000 + id AS id FROM range(0, 12000, 1, 12);
