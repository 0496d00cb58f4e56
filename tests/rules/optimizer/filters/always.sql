SELECT city FROM depots WHERE 1 = 1;
