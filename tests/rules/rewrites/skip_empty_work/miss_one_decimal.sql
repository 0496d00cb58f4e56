SELECT id FROM prices WHERE discount = 0.07;
