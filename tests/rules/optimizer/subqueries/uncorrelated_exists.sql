SELECT city FROM depots WHERE EXISTS (SELECT 1 FROM parcels WHERE fee > 9);
