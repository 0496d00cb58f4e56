SELECT (fee > 1) = false, if(true, fee, 0), if(depot > 1, true, false), if(depot > 1, 'a', 'b') = 'a' FROM parcels;
