SELECT city FROM depots WHERE depot NOT IN (SELECT depot FROM drivers);
