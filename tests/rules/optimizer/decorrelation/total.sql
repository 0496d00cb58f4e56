SELECT city, n FROM depots d, LATERAL (SELECT count(*) AS n FROM parcels p WHERE p.depot = d.depot);
