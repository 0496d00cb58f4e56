SELECT k, count(*) FROM large WHERE k < 6 AND int(digits) > 0 GROUP BY k
UNION ALL SELECT k, count(*) FROM large WHERE k > 2 GROUP BY k;
