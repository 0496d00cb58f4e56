SELECT sum(DISTINCT price), avg(DISTINCT price) FROM prices;
