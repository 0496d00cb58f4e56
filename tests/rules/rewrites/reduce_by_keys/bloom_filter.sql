SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT t.id, l.id FROM twice t LEFT JOIN large l ON t.s = l.s WHERE t.id < 4;
