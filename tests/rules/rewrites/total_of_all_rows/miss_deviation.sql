SELECT id, stddev(quantity) OVER () FROM prices;
