SELECT n FROM depots LEFT JOIN (SELECT depot, count(*) AS n FROM parcels GROUP BY depot) USING (depot) WHERE n > 1;
