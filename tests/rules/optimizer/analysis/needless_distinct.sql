SELECT max(DISTINCT fee) FROM parcels;
