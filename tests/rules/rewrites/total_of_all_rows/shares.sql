SELECT id, price / sum(price) OVER (), count(s) OVER (), max(s) OVER (), avg(quantity) OVER () FROM prices;
