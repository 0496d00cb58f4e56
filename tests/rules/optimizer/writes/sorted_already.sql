INSERT INTO scans SELECT parcel, status, depot FROM parcels SORT BY depot, parcel;
