SELECT sum(fee) OVER (PARTITION BY depot) FROM parcels;
