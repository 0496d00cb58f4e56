SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT id, n FROM large JOIN (SELECT k, count(*) AS n FROM twice GROUP BY k) USING (k);
