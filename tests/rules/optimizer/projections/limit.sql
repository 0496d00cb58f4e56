SELECT upper(status) FROM (SELECT * FROM parcels LIMIT 3);
