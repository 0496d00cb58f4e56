SELECT city, (SELECT count(*) FROM parcels p WHERE p.depot = d.depot) FROM depots d;
