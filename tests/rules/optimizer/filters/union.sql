SELECT * FROM (SELECT depot FROM parcels UNION ALL SELECT depot FROM drivers) WHERE depot > 1;
