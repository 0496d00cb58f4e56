SET spark.sql.shuffle.partitions=7;
SELECT k, count(*) FROM large GROUP BY k;
