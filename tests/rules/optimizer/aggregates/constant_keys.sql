SELECT count(*) FROM parcels GROUP BY status, 'all';
