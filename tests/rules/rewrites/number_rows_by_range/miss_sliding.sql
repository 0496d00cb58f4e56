SELECT id, sum(quantity) OVER (ORDER BY id ROWS 2 PRECEDING) FROM prices;
