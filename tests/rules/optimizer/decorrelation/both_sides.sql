SELECT city FROM depots d WHERE EXISTS (SELECT 1 FROM (SELECT * FROM parcels WHERE depot = d.depot) JOIN (SELECT * FROM drivers WHERE rating > d.bays) USING (driver));
