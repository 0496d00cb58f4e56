SELECT id FROM large JOIN days ON k = day WHERE year / 2 = 1000.5;
