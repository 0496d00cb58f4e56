SELECT id, row_number() OVER (ORDER BY k, id) FROM empty;
