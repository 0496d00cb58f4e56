SELECT name, city FROM drivers LEFT JOIN (SELECT * FROM depots WHERE false) USING (depot);
