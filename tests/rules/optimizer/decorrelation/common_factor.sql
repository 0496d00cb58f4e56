SELECT city FROM depots d WHERE (SELECT max(fee) FROM parcels p WHERE p.depot = d.depot AND driver = 1 OR p.depot = d.depot AND fee > 2) > 5;
