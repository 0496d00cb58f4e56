SELECT home.town, city FROM drivers r JOIN depots d ON r.depot = d.depot;
