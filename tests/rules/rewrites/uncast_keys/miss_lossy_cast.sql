SELECT l.id, t.id FROM large l JOIN twice t ON cast(l.big AS double) = cast(t.big AS double);
