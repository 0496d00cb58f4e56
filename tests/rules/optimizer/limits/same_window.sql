SELECT most, min(fee) OVER (PARTITION BY depot) FROM (SELECT *, max(fee) OVER (PARTITION BY depot) AS most FROM parcels);
