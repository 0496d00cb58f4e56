SET spark.sql.autoBroadcastJoinThreshold=-1;
SELECT a.id, b.d FROM large a JOIN twice b ON a.id = b.id AND a.f = b.f;
