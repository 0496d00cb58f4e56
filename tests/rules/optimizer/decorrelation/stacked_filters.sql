SELECT city FROM depots d WHERE EXISTS (SELECT 1 FROM (SELECT * FROM parcels WHERE depot = d.depot) WHERE driver > d.bays);
