SELECT id, sum(discount) OVER w, sum(quantity) OVER w, count(price) OVER w, rank() OVER w FROM prices WINDOW w AS (ORDER BY k DESC, quantity);
