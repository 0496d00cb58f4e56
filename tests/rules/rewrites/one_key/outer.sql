SELECT r.id, t.id FROM range(600000) r LEFT JOIN twice t ON r.id % 300000 = t.id AND r.id % 7 = t.k WHERE r.id % 300000 < 9 OR t.id > 0;
