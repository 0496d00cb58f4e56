SELECT keys.k, odd, count(*), sum(id) FROM large JOIN keys ON large.k = keys.k GROUP BY keys.k, odd;
