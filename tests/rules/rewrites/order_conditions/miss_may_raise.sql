SELECT id FROM large WHERE s <> 'b' AND k < 6 AND int(digits) = 2;
