SELECT count(DISTINCT driver), count(DISTINCT status), count(*) FROM parcels GROUP BY depot;
