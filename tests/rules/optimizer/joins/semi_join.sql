SELECT parcel FROM parcels p JOIN drivers r ON p.driver = r.driver SEMI JOIN depots d ON r.depot = d.depot;
