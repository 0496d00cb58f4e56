SELECT count(*) FROM parcels GROUP BY int(rand(1) * 4);
