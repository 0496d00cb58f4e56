-- The library's rarer types and sources. They need `spark.sql.catalogImplementation=hive`.
CREATE TABLE authors USING parquet CLUSTERED BY (author) INTO 5 BUCKETS AS
SELECT concat('author ', id % 40) AS author, id AS book FROM range(0, 300, 1, 1);

CREATE TABLE profiles USING json AS
SELECT CAST(id AS INT) AS member, named_struct('city', 'a', 'zip', CAST(id AS INT)) AS home, array('x', 'y') AS tags
FROM range(0, 50, 1, 1);

CREATE TABLE notices USING text AS SELECT concat('line ', id) AS value FROM range(0, 10, 1, 1);

CREATE TABLE oddities (
    id INT, code CHAR(4), label VARCHAR(9), folded STRING COLLATE UTF8_LCASE, raw BINARY, stamp TIMESTAMP_NTZ,
    term INTERVAL YEAR TO MONTH, lapse INTERVAL DAY TO SECOND, place STRUCT<x: DOUBLE, y: INT>, scores ARRAY<DOUBLE>,
    extras MAP<STRING, INT>, `two words` INT, doc VARIANT
) USING parquet;

CREATE TABLE archive (loan BIGINT, days INT, member INT) USING parquet PARTITIONED BY (member);

CREATE TABLE hive_text (member INT, remark STRING) PARTITIONED BY (branch SMALLINT) STORED AS TEXTFILE;
CREATE TABLE hive_rc (book BIGINT, remark STRING) STORED AS RCFILE;
CREATE TABLE hive_orc (book BIGINT, remark STRING) PARTITIONED BY (shelf INT) STORED AS ORC;
CREATE TABLE hive_parquet (book BIGINT, remark STRING) STORED AS PARQUET;
INSERT INTO hive_text PARTITION (branch = 1) VALUES (1, 'a');
INSERT INTO hive_rc VALUES (1, 'a');

CREATE TABLE suppliers USING jdbc OPTIONS (url 'jdbc:derby:memory:library;create=true', dbtable 'suppliers') AS
SELECT id AS book, CAST(id % 9 AS INT) AS lead_days FROM range(0, 20, 1, 1);

SET spark.sql.catalog.derby=org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog;
SET spark.sql.catalog.derby.url=jdbc:derby:memory:library;

CREATE TABLE staff USING parquet AS
SELECT CAST(id AS INT) AS clerk, CAST(id % 7 AS SMALLINT) AS branch, concat('desk ', id) AS desk FROM range(0, 30, 1, 1);
CACHE TABLE cached_staff AS SELECT clerk, branch, desk FROM staff WHERE clerk > 2;
CACHE LAZY TABLE cached_totals AS SELECT branch, count(*) AS clerks FROM staff GROUP BY branch;
CACHE LAZY TABLE cached_range AS SELECT id, id % 3 AS third FROM range(0, 9, 1, 3);
CACHE LAZY TABLE cached_clusters AS SELECT clerk, branch FROM staff WHERE clerk > 4 CLUSTER BY branch;

CREATE TABLE hive_days (loan BIGINT) PARTITIONED BY (day STRING) STORED AS TEXTFILE;
INSERT INTO hive_days PARTITION (day = '2024-02-29') VALUES (1);
