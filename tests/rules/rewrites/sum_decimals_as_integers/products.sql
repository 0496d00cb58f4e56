SELECT k, sum(price), sum(price * (1 - discount)), sum(price * (1 - discount) * (1 + discount))
FROM prices GROUP BY k;
