SET spark.sql.files.openCostInBytes=128MB;
SELECT k, count(f) FROM scattered GROUP BY k;
