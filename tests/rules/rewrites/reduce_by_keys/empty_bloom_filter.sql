SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT t.id, l.id FROM twice t LEFT JOIN large l ON t.k = l.k WHERE t.s = 'none';
