SELECT * FROM (SELECT * FROM depots WHERE bays > 1 LIMIT 5) WHERE bays > 1;
