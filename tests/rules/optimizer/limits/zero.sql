SELECT parcel FROM parcels LIMIT 0;
