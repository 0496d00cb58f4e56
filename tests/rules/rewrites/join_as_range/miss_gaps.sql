SELECT id FROM large JOIN keys USING (k) WHERE odd = 1;
