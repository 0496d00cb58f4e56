SELECT depot FROM parcels WHERE false UNION ALL SELECT depot FROM drivers;
