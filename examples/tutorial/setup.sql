-- A made-up shop. Every value is computed from the row's number, so the tables are the same each time.

CREATE TABLE regions USING parquet AS
SELECT id AS region_id, concat('region ', id) AS region, id < 2 AS is_coastal
FROM range(0, 40, 1, 1);

CREATE TABLE customers USING parquet AS
SELECT id AS customer_id, pmod(hash(id), 40) * 1L AS region_id, md5(string(id)) AS token
FROM range(0, 2000000, 1, 2);

CREATE TABLE orders USING parquet AS
SELECT
  id AS order_id,
  pmod(hash(id, 1), 2000000) * 1L AS customer_id,
  date_add(DATE '2024-01-01', pmod(hash(id, 2), 730)) AS placed_on,
  CAST(pmod(hash(id, 3), 50000) / 100 AS DECIMAL(9, 2)) AS total
FROM range(0, 8000000, 1, 4);
