SELECT * FROM (SELECT depot, count(*) AS n FROM parcels GROUP BY depot) WHERE depot > 1 AND n > 2;
