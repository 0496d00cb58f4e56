SELECT parcel FROM parcels WHERE depot = 5 AND depot = 6;
