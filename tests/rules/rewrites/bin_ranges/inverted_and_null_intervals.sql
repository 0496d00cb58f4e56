SELECT l.id, t.id FROM large l LEFT JOIN twice t ON l.d >= t.d AND l.d < t.k;
