SELECT max(fee) OVER (PARTITION BY 1, depot) FROM parcels;
