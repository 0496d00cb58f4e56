INSERT INTO scans SELECT parcel, status, depot FROM parcels;
