SELECT max(fee) OVER (PARTITION BY depot, driver), min(fee) OVER (PARTITION BY depot) FROM parcels;
