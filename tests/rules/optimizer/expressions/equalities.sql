SELECT parcel FROM parcels WHERE depot = 5 AND driver = depot + 3;
