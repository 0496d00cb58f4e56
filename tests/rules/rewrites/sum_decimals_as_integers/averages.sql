SELECT k, s, avg(price), avg(price * quantity), avg(rate) FILTER (WHERE id > 150), count(DISTINCT quantity)
FROM prices GROUP BY k, s;
