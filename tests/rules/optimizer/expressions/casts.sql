SELECT bigint(int(bays)) FROM depots WHERE bays > 3 AND bays < 2.5 * depot;
