SET spark.sql.autoBroadcastJoinThreshold=-1;
SET spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes=100b;
SET spark.sql.adaptive.advisoryPartitionSizeInBytes=100b;
SELECT id, n FROM large JOIN (SELECT divisor, count(*) AS n FROM twice GROUP BY divisor) t ON if(id < 180, 1, id % 3) = t.divisor;
