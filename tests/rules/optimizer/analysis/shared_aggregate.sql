SELECT nullif(count(*), 0) FROM parcels GROUP BY depot;
