SELECT status || '-' || status FROM parcels WHERE status LIKE 'a%' OR status LIKE 'a_c';
