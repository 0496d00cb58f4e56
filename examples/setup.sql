-- The tables of the examples: a bicycle hire scheme, and some text. Spark generates the rows in a few seconds.
CREATE TABLE districts USING parquet AS
SELECT CAST(id AS INT) AS district, concat('district ', id) AS district_name, id % 10 = 0 AS is_coastal
FROM range(0, 40, 1, 1);

CREATE TABLE stations USING parquet AS
SELECT CAST(id AS INT) AS station, CAST(id % 40 AS INT) AS district, 10 + id % 30 AS docks
FROM range(0, 2000, 1, 1);

CREATE TABLE riders USING parquet AS
SELECT id AS rider, md5(string(id)) AS card, CAST(1950 + pmod(hash(id), 55) AS INT) AS born,
       element_at(array('day', 'month', 'year'), CAST(1 + id % 3 AS INT)) AS pass
FROM range(0, 1000000, 1, 2);

CREATE TABLE rides USING parquet AS
SELECT id AS ride, pmod(xxhash64(id, 1), 1000000) AS rider, pmod(hash(id, 2), 2000) AS station,
       date_add(DATE '2024-01-01', CAST(id / 16400 AS INT)) AS day, 1 + pmod(hash(id, 3), 90) AS minutes
FROM range(0, 6000000, 1, 4);

CREATE TABLE payments USING parquet AS
SELECT id AS ride, CAST(pmod(hash(id, 4), 2000) / 100 AS DECIMAL(6, 2)) AS fare
FROM range(0, 6000000, 1, 4);

CREATE TABLE lines USING text AS
SELECT concat_ws(' ', 'the', 'wheel', IF(id % 3 = 0, 'turns', 'stops'), 'at', 'dock', id % 50) AS value
FROM range(0, 100000, 1, 2);
