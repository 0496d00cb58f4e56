SELECT k, count(*) FROM large WHERE rand(1) < 0.5 GROUP BY k
UNION ALL SELECT k, count(*) FROM large WHERE rand(2) < 0.5 GROUP BY k;
