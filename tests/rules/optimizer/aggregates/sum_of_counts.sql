SELECT depot, sum(n) FROM (SELECT depot, status, count(*) AS n FROM parcels GROUP BY 1, 2) GROUP BY depot;
