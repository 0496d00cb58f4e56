SELECT city, fee FROM depots d, LATERAL (SELECT fee FROM parcels p WHERE p.depot = d.depot ORDER BY fee DESC LIMIT 2);
