SELECT max(driver) FROM (SELECT DISTINCT driver, depot FROM parcels) GROUP BY depot;
