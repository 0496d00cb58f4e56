SELECT id IS NULL, id % 2 <=> NULL, id <=> 1, coalesce(id, 1), coalesce(id % 2, 1), 1 + 2 FROM range(5);
