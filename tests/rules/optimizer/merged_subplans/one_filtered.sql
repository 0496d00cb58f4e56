SELECT (SELECT count(*) FROM parcels WHERE fee > 1) / (SELECT count(*) FROM parcels);
