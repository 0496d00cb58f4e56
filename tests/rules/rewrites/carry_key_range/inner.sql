SELECT id, season FROM large JOIN days ON k = day WHERE year = 2001;
