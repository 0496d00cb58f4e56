SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT l.id, t.id FROM large l FULL JOIN twice t ON l.f = t.f AND l.c = t.c;
