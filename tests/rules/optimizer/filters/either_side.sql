SELECT name FROM drivers JOIN depots USING (depot) WHERE driver = 1 AND bays = 2 OR driver = 3 AND bays = 4;
