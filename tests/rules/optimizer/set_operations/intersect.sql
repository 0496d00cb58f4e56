SELECT depot FROM drivers INTERSECT SELECT depot FROM depots;
