SELECT city FROM depots d WHERE EXISTS (SELECT 1 FROM parcels p JOIN drivers r ON p.driver = r.driver AND r.depot = d.depot WHERE p.depot = d.bays);
