SELECT parcel FROM (SELECT *, rank() OVER (ORDER BY fee) FROM parcels);
