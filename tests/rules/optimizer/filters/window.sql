SELECT * FROM (SELECT depot, max(fee) OVER (PARTITION BY depot) AS most FROM parcels) WHERE depot > 1 AND most > 2;
