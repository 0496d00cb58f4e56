SELECT spare FROM depots, LATERAL (SELECT bays - 1 AS spare);
