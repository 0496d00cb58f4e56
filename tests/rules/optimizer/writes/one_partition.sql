INSERT OVERWRITE scans PARTITION (depot = 1) SELECT parcel, status FROM parcels;
