SELECT id FROM large JOIN days ON k = day WHERE holiday IS NOT NULL;
