SELECT count(DISTINCT string(f)), count(DISTINCT s) FROM large;
