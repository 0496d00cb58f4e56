SELECT parcel FROM parcels WHERE true AND NOT (fee > 1 OR depot < 2) AND (driver = 1 AND status = 'a' OR driver = 1 AND status = 'b');
