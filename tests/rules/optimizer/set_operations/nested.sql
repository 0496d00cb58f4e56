SELECT depot FROM depots UNION ALL (SELECT depot FROM drivers UNION ALL SELECT depot FROM parcels);
