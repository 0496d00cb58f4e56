SELECT name FROM drivers LEFT JOIN (SELECT driver, count(*) FROM parcels GROUP BY driver) USING (driver);
