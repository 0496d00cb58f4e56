SELECT id FROM large WHERE s <> 'b' AND f >= 0 AND k = 2;
