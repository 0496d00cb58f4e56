SELECT DISTINCT driver, n FROM (SELECT driver, count(*) AS n FROM parcels GROUP BY driver);
