SELECT name FROM drivers WHERE depot IN (SELECT /*+ SHUFFLE_HASH(depots) */ depot FROM depots);
