SELECT count(DISTINCT s), count(DISTINCT k), count(*) FROM empty;
