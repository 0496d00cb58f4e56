SELECT name FROM drivers r FULL JOIN depots d ON r.depot = d.depot AND r.driver IN (SELECT driver FROM parcels);
