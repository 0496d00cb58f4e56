SELECT name, city FROM drivers CROSS JOIN depots LIMIT 3;
