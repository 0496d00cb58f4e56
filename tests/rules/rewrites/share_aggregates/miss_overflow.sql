SELECT k, sum(big) FROM large WHERE k < 6 GROUP BY k UNION ALL SELECT k, sum(id) FROM large WHERE k > 2 GROUP BY k;
