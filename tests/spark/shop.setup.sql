-- A small star: sales are partitioned by day, and most of them are of one item.
CREATE TABLE days USING parquet AS SELECT int(id) AS day, id % 7 AS weekday FROM range(0, 8, 1, 1);
CREATE TABLE items USING parquet AS SELECT id AS item, concat('brand ', id % 4) AS brand FROM range(0, 50, 1, 1);
CREATE TABLE sales USING parquet PARTITIONED BY (day) AS
SELECT id AS sale, if(id % 10 < 8, 0, id % 50) AS item, id % 13 AS amount, int(id % 8) AS day FROM range(0, 8000, 1, 2);
