SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT a.id, b.d FROM bucketed a LEFT JOIN bucketed b ON a.id = b.id AND a.f = b.f AND a.c = b.c AND a.k <=> b.k;
