-- Spark joins in the written order, so it shuffles the three large tables whole before the one filter applies.
SELECT district_name, pass, count(*) AS rides, sum(fare) AS fares
FROM rides
JOIN payments USING (ride)
JOIN riders USING (rider)
JOIN stations USING (station)
JOIN districts USING (district)
WHERE is_coastal AND docks > 35
GROUP BY district_name, pass
ORDER BY fares DESC;
