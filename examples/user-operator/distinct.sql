SELECT DISTINCT id % 5 AS remainder FROM range(1000) ORDER BY remainder;
