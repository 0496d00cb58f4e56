SELECT count(*) FROM (SELECT * FROM parcels ORDER BY fee);
