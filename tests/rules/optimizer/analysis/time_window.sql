SELECT window.start, count(*) FROM parcels GROUP BY window(sent, '1 hour');
