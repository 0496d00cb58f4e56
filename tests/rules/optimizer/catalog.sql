-- A courier firm. The sizes are near those of the files that Spark writes from these statements.
CREATE TABLE depots (depot INT, city STRING, bays SMALLINT)
USING parquet LOCATION 'data/depots' TBLPROPERTIES ('totalSize' = '1200');
INSERT INTO depots SELECT id, concat('city ', id % 5), id FROM range(0, 20, 1, 1);

CREATE TABLE drivers (driver INT, depot INT, name STRING, rating DOUBLE, licences ARRAY<STRING>, home STRUCT<town: STRING, zip: INT>)
USING parquet LOCATION 'data/drivers' TBLPROPERTIES ('totalSize' = '40000');
INSERT INTO drivers SELECT id, id % 20, md5(string(id)), id / 7, array('B'), named_struct('town', 'a', 'zip', 1) FROM range(0, 900, 1, 1);

CREATE TABLE parcels (parcel BIGINT, driver INT, depot INT, status STRING, fee DECIMAL(7, 2), sent TIMESTAMP)
USING parquet LOCATION 'data/parcels' TBLPROPERTIES ('totalSize' = '400000');
INSERT INTO parcels SELECT id, id % 900, id % 20, md5(string(id)), id % 90, timestamp_seconds(id) FROM range(0, 9000, 1, 1);

CREATE TABLE scans (parcel BIGINT, gate STRING, depot INT)
USING csv PARTITIONED BY (depot) LOCATION 'data/scans' TBLPROPERTIES ('totalSize' = '200000');
INSERT INTO scans SELECT id, md5(string(id)), id % 4 FROM range(0, 5000, 1, 1);
