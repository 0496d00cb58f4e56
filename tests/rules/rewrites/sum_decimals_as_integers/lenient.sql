SET spark.sql.ansi.enabled=false;
SELECT k, sum(try_cast(price AS decimal(2, 2)) * discount), try_sum(price), avg(price) FROM prices GROUP BY k;
