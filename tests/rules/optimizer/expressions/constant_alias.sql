SELECT parcel, rate * fee FROM (SELECT *, 2 AS rate FROM parcels) ORDER BY rate, parcel;
