SELECT id, sum(price) OVER (ORDER BY k) FROM prices;
