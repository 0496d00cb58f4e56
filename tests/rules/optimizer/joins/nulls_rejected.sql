SELECT name FROM drivers LEFT JOIN depots USING (depot) WHERE bays > 1;
