SELECT count(*) FROM parcels GROUP BY ROLLUP (depot, status);
