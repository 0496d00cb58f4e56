SET spark.sql.autoBroadcastJoinThreshold=-1;
SET spark.sql.adaptive.enabled=false;
SELECT l.id, e.id FROM large l LEFT JOIN empty e ON l.k = e.k ORDER BY 1;
