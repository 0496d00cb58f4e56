SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT * FROM (SELECT f, count(*) FROM large GROUP BY f) FULL JOIN (SELECT f, max(s) FROM twice GROUP BY f) USING (f);
