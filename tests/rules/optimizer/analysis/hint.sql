SELECT /*+ MERGE(d) */ name FROM drivers JOIN depots d USING (depot);
