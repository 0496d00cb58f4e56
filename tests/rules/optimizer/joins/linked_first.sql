SELECT parcel FROM parcels p, depots d, drivers r WHERE p.driver = r.driver AND r.depot = d.depot;
