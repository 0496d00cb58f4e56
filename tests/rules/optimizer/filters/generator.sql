SELECT licence FROM drivers LATERAL VIEW explode(licences) t AS licence;
