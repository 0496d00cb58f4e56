SET spark.sql.files.maxPartitionBytes=1MB;
SELECT k, count(f) FROM scattered GROUP BY k;
