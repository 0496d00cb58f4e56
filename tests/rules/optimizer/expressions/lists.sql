SELECT parcel FROM parcels WHERE depot IN (1, 1) OR driver IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11) OR driver IN (20, 30);
