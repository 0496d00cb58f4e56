SELECT city FROM depots d WHERE EXISTS (SELECT driver FROM parcels p WHERE p.depot = d.depot GROUP BY driver HAVING count(*) > 9);
