SELECT depot FROM parcels UNION ALL SELECT depot FROM drivers LIMIT 3;
