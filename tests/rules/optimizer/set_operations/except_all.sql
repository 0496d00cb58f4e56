SELECT depot FROM drivers EXCEPT ALL SELECT depot FROM depots;
