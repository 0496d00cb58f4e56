SELECT * FROM (SELECT * FROM depots ORDER BY city) WHERE depot > 1;
