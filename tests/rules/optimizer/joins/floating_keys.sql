SELECT count(*) OVER (PARTITION BY a.rating) FROM drivers a JOIN drivers b ON a.rating = b.rating;
