SELECT depot FROM drivers EXCEPT SELECT depot FROM drivers WHERE depot > 3;
