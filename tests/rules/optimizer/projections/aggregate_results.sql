SELECT depot FROM (SELECT depot, max(fee) FROM parcels GROUP BY depot);
