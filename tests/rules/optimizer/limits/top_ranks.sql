SELECT parcel FROM parcels QUALIFY rank() OVER (PARTITION BY depot ORDER BY fee) <= 3;
