SELECT fee * 2 AS doubled, doubled + 1 FROM parcels;
