SELECT name FROM drivers r LEFT JOIN depots d ON r.depot = d.depot AND bays > 1 AND rating > 2 WHERE driver > 3;
