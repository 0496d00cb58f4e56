SELECT fee * 2, rank() OVER (PARTITION BY depot ORDER BY fee) FROM parcels;
