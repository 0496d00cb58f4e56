SELECT half, sum(net), max(net), sum(if(half = 0, net, 0))
FROM (SELECT id % 2 AS half, price * (1 - discount) AS net FROM prices) GROUP BY half;
