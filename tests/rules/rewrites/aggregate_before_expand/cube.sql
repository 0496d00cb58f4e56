SELECT k, s, grouping_id(), count(*), sum(d), avg(id), min(digits), sum(k) FROM large GROUP BY CUBE (k, s);
