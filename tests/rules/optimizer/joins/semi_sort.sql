SELECT * FROM (SELECT * FROM drivers ORDER BY name) r SEMI JOIN depots d ON r.depot = d.depot;
