SELECT id FROM large WHERE digits NOT LIKE '%m%ny%' OR s LIKE 'a%%b%';
