-- Scans and expressions.
SELECT max(quantity) FROM calibration_facts;
SELECT max(id), max(small_key), max(middle_key), max(large_key), max(price) FROM calibration_facts;
SELECT count(*) FROM calibration_facts WHERE note LIKE 'ab%';
SELECT sum(quantity * 3 + small_key * 5 - middle_key % 7) FROM calibration_facts WHERE quantity + small_key > 20;

-- Stages and broadcasts, with next to no rows.
SELECT band, count(*) FROM calibration_small GROUP BY band ORDER BY band;
SELECT count(*) FROM calibration_small a JOIN calibration_small b ON a.key = b.band JOIN calibration_small c ON c.band = b.key;

-- Aggregates with few groups and with many.
SELECT kind, sum(price), avg(quantity), count(*) FROM calibration_facts GROUP BY kind;
SELECT max(total) FROM (SELECT middle_key, sum(quantity) AS total FROM calibration_facts GROUP BY middle_key);
SELECT max(total) FROM (SELECT large_key, kind, sum(price) AS total FROM calibration_facts GROUP BY large_key, kind);

-- Joins with a small, a middling and a large build side.
SELECT band, sum(quantity) FROM calibration_facts JOIN calibration_small ON small_key = key GROUP BY band;
SELECT band, max(length(name)) FROM calibration_facts JOIN calibration_middle ON middle_key = key GROUP BY band;
SELECT max(band + quantity) FROM calibration_facts JOIN calibration_large ON large_key = key;
SELECT max(length(name) + quantity) FROM calibration_facts JOIN calibration_large ON large_key = key WHERE quantity < 10;

-- Sorts and windows.
SELECT max(running) FROM (SELECT sum(key) OVER (PARTITION BY band ORDER BY name) AS running FROM calibration_large);
SELECT id FROM calibration_facts ORDER BY large_key, id LIMIT 100;
