SELECT sum(fee), avg(fee), sum(driver), avg(fee * fee) FROM parcels;
