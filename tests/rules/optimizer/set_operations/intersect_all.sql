SELECT depot FROM drivers INTERSECT ALL SELECT depot FROM depots;
