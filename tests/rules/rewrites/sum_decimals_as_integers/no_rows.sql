SELECT sum(price * discount), avg(price) FROM prices WHERE s = 'none';
