SELECT * FROM drivers r LEFT JOIN depots d ON r.depot = d.depot LIMIT 3;
