SET spark.sql.autoBroadcastJoinThreshold=-1;
SET spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold=100k;
SELECT parcel FROM parcels JOIN drivers USING (driver) WHERE name = 'a';
