SELECT depot, count(*) FROM (SELECT * FROM parcels WHERE false) GROUP BY depot;
