SELECT DISTINCT name FROM drivers LEFT JOIN parcels USING (driver);
