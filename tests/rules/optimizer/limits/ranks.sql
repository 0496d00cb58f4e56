SELECT parcel, rank() OVER (ORDER BY fee) FROM parcels LIMIT 3;
