SELECT id, count(*) OVER () FROM empty;
