SELECT depot FROM depots UNION (SELECT depot FROM drivers UNION SELECT depot FROM parcels);
