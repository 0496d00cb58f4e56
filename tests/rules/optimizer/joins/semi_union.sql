SELECT * FROM (SELECT depot FROM parcels UNION ALL SELECT depot FROM drivers) u ANTI JOIN depots d ON u.depot = d.depot;
