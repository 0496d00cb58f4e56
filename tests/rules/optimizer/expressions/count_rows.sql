SELECT count(id), count(id % 2) FROM range(5);
