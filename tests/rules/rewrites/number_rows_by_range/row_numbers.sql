SELECT id, row_number() OVER (ORDER BY k DESC NULLS FIRST, id) FROM large;
