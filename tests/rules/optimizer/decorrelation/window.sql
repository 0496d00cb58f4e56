SELECT city, place FROM depots d, LATERAL (SELECT rank() OVER (ORDER BY fee) AS place FROM parcels p WHERE p.depot = d.depot);
