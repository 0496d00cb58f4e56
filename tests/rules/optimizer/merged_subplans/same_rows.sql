SELECT (SELECT min(fee) FROM parcels), (SELECT max(fee) FROM parcels);
