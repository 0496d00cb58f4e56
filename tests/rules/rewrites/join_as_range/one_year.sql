SELECT id, day, year, f FROM large JOIN days ON k = day WHERE year = 2001;
