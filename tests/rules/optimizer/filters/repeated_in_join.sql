SELECT name FROM drivers r JOIN depots d ON r.depot = d.depot AND bays < rating AND d.depot = r.depot;
