SELECT sum(huge), avg(huge), sum(huge * discount) FROM prices;
