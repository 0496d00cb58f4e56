CREATE TABLE calibration_facts USING parquet AS
SELECT id,
       pmod(hash(id, 1), 1000) AS small_key,
       pmod(hash(id, 2), 100000) AS middle_key,
       pmod(hash(id, 3), 1000000) AS large_key,
       CAST(pmod(hash(id, 4), 100000) / 100 AS DECIMAL(9, 2)) AS price,
       pmod(hash(id, 5), 50) AS quantity,
       concat('kind ', pmod(hash(id, 6), 20)) AS kind,
       sha1(CAST(id AS STRING)) AS note
FROM range(0, 3000000, 1, 4);

CREATE TABLE calibration_small USING parquet AS
SELECT CAST(id AS INT) AS key, pmod(id, 10) AS band, concat('small ', id) AS name FROM range(0, 1000, 1, 1);

CREATE TABLE calibration_middle USING parquet AS
SELECT CAST(id AS INT) AS key, pmod(id, 100) AS band, concat('middle ', id) AS name FROM range(0, 100000, 1, 1);

CREATE TABLE calibration_large USING parquet AS
SELECT CAST(id AS INT) AS key, pmod(id, 1000) AS band, sha1(CAST(id AS STRING)) AS name FROM range(0, 1000000, 1, 2);
