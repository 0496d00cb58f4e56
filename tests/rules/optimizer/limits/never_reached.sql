SELECT count(*) FROM parcels LIMIT 3 OFFSET 0;
