SELECT city FROM depots d WHERE bays IN (SELECT DISTINCT driver FROM parcels p WHERE p.depot = d.depot);
