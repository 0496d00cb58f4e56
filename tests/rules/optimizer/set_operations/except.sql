SELECT depot FROM drivers EXCEPT SELECT depot FROM depots;
