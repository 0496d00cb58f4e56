SELECT home.town, city FROM drivers r JOIN depots d ON r.home.zip = d.depot;
