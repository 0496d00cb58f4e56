SELECT upper(status) FROM (SELECT * FROM parcels OFFSET 3);
