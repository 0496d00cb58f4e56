SELECT count(*), sum(id), avg(id), max(s) FROM large JOIN keys USING (k) WHERE s = digits;
