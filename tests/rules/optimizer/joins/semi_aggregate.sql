SELECT * FROM (SELECT depot, count(*) FROM parcels GROUP BY depot) p SEMI JOIN depots d ON p.depot = d.depot;
