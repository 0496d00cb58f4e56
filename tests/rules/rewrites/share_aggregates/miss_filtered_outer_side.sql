SELECT k, count(t.id) FROM large l LEFT JOIN (SELECT * FROM twice WHERE s = 'a') t USING (k) GROUP BY k
UNION ALL SELECT k, count(*) FROM large l LEFT JOIN (SELECT * FROM twice WHERE s = 'b') t USING (k) GROUP BY k;
