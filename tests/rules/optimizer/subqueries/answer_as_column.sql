SELECT depot IN (SELECT depot FROM drivers) FROM depots;
