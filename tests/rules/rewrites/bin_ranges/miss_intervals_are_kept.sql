SELECT l.id, t.id FROM twice t LEFT JOIN large l ON l.id >= t.k AND l.id < t.id;
