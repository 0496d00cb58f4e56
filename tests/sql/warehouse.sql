-- DDL as SHOW CREATE TABLE and migration scripts leave it.
CREATE DATABASE IF NOT EXISTS sales COMMENT 'all; of it';
USE sales;
SET spark.sql.shuffle.partitions=16;
ADD JAR udfs.jar;
CREATE TEMPORARY FUNCTION tidy AS 'com.example.Tidy';

CREATE EXTERNAL TABLE `sales`.`orders`(
  `id` bigint NOT NULL COMMENT 'the key, (unique)',
  `code` char(3),
  `lines` array<struct<sku:string,price:decimal(9,2)>>)
PARTITIONED BY (`day` date)
ROW FORMAT SERDE 'org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe'
WITH SERDEPROPERTIES ('serialization.format' = '1')
STORED AS INPUTFORMAT 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat'
OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat'
LOCATION 's3a://key:hunter2@lake/orders'
TBLPROPERTIES ('transient_lastDdlTime' = '1700000000');
ALTER TABLE orders RECOVER PARTITIONS;
ALTER TABLE orders ADD COLUMN note STRING;

CREATE TABLE refunds (id BIGINT, amount DOUBLE DEFAULT 0, CONSTRAINT pk PRIMARY KEY (id))
USING orc CLUSTERED BY (id) SORTED BY (id) INTO 16 BUCKETS;

CREATE TABLE codes (code STRING, label VARCHAR(20))
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' STORED AS TEXTFILE TBLPROPERTIES ('totalSize' = '900');

CREATE VIEW recent (id COMMENT 'of the order', code) AS SELECT id, code FROM orders WHERE day > '2024-01-01';
CREATE OR REPLACE TEMP VIEW large AS SELECT id FROM refunds WHERE amount > 100;

-- These stop only the queries that read them.
CREATE TABLE clicks (at TIMESTAMP, body VARIANT) USING iceberg PARTITIONED BY (days(at));
CREATE TABLE stock (sku STRING) USING delta CLUSTER BY (sku);

USE default;
