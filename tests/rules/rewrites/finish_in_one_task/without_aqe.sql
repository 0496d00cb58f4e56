SET spark.sql.autoBroadcastJoinThreshold=-1;
SET spark.sql.adaptive.enabled=false;
SELECT l.id, e.id FROM (SELECT k, max(id) AS id FROM large GROUP BY k) l LEFT JOIN (SELECT DISTINCT id, k FROM empty) e ON l.k = e.k ORDER BY 1;
