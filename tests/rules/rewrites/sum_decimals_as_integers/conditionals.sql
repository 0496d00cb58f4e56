SELECT s, sum(CASE WHEN k < 3 THEN price * discount ELSE 0 END), sum(coalesce(price * quantity, 0.5)),
  sum(if(k = 1, rate + price, NULL)), sum(huge)
FROM prices GROUP BY s;
