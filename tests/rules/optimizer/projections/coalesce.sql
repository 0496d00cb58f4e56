SELECT /*+ COALESCE(3) */ * FROM (SELECT /*+ COALESCE(5) */ * FROM depots);
