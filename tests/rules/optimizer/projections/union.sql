SELECT depot + 1 FROM (SELECT depot, driver FROM parcels UNION ALL SELECT depot, driver FROM drivers);
