-- A small library. `loans` is the only table above 20 KB, so that threshold makes Spark mix its join algorithms.
CREATE TABLE members USING parquet AS
SELECT CAST(id AS INT) AS member, concat('name ', id) AS name, CAST(id % 7 AS SMALLINT) AS branch,
       date_add(DATE '2020-01-01', CAST(id AS INT)) AS joined, id % 3 = 0 AS active, CAST(id / 3 AS DOUBLE) AS rating
FROM range(0, 200, 1, 1);

CREATE TABLE books USING parquet AS
SELECT id AS book, concat('title ', id % 90) AS title, CAST(id % 12 AS INT) AS shelf,
       CAST(id * 1.25 AS DECIMAL(9, 2)) AS price, CAST(id % 5 AS FLOAT) AS weight
FROM range(0, 300, 1, 1);

CREATE TABLE loans USING parquet AS
SELECT id AS loan, CAST(id % 200 AS INT) AS member, id * 7 % 300 AS book, CAST(id % 28 AS INT) AS days,
       CAST(id % 900 AS DECIMAL(20, 4)) AS fine, timestamp_seconds(id * 3600) AS taken, concat('note ', id) AS note
FROM range(0, 9000, 1, 1);

CREATE TABLE visits USING parquet PARTITIONED BY (branch) AS
SELECT id AS visit, CAST(id % 200 AS INT) AS member, CAST(id % 90 AS INT) AS minutes, CAST(id % 7 AS SMALLINT) AS branch
FROM range(0, 2000, 1, 1);

CREATE TABLE copies USING parquet CLUSTERED BY (book) SORTED BY (book) INTO 4 BUCKETS AS
SELECT id AS copy, id % 300 AS book, CAST(id % 4 AS INT) AS wear FROM range(0, 600, 1, 1);

CREATE TABLE reviews USING orc CLUSTERED BY (book) INTO 8 BUCKETS AS
SELECT id % 300 AS book, CAST(id % 200 AS INT) AS member, CAST(id % 5 AS TINYINT) AS stars FROM range(0, 500, 1, 1);

CREATE TABLE shelves USING csv AS
SELECT CAST(id AS INT) AS shelf, concat('room ', id % 3) AS room FROM range(0, 12, 1, 1);

ANALYZE TABLE members COMPUTE STATISTICS FOR ALL COLUMNS;
ANALYZE TABLE books COMPUTE STATISTICS FOR ALL COLUMNS;
ANALYZE TABLE loans COMPUTE STATISTICS FOR ALL COLUMNS;
