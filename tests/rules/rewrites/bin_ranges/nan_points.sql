SELECT l.id, t.id FROM large l JOIN twice t ON l.f >= t.k AND l.f <= t.f;
