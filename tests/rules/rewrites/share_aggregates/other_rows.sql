SELECT k, count(*), sum(id) FROM large WHERE s = 'a' AND id < 20 GROUP BY k
UNION ALL SELECT k, count(f), min(id) FROM large WHERE d > 3 GROUP BY k
UNION ALL SELECT k, count(*), sum(id) FROM large WHERE s = 'none' GROUP BY k;
