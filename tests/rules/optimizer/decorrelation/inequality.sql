SELECT (SELECT max(fee) FROM parcels p WHERE p.depot < d.depot) FROM depots d;
