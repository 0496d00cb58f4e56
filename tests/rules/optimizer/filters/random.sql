SELECT * FROM (SELECT depot, rand(1) AS draw FROM depots) WHERE depot > 1;
