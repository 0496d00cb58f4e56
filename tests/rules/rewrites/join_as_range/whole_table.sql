SELECT id, 1 / divisor FROM keys JOIN large USING (k);
