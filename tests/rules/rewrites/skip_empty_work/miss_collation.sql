SELECT id FROM large WHERE c = 'Y';
