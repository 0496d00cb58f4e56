-- Revenue in each coastal region since April 2024.
SELECT region, count(*) AS sales, sum(total) AS revenue
FROM orders
JOIN customers USING (customer_id)
JOIN regions USING (region_id)
WHERE is_coastal AND placed_on >= DATE '2024-04-01'
GROUP BY region
