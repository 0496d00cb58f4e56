SELECT parcel FROM parcels OFFSET 0;
