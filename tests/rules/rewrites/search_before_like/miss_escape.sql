SELECT id FROM large WHERE digits LIKE '%/%%n%' ESCAPE '/';
