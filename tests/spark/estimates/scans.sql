-- One query on each line. Its partitions are its scan's tasks.
SELECT * FROM small_files
SET spark.sql.files.maxPartitionBytes=16m; SELECT * FROM small_files
SET spark.sql.files.openCostInBytes=100; SET spark.sql.files.minPartitionNum=7; SELECT * FROM small_files
SET spark.sql.files.maxPartitionBytes=1m; SET spark.sql.files.maxPartitionNum=6; SELECT * FROM small_files
SELECT * FROM one_file
SET spark.sql.files.maxPartitionBytes=50k; SELECT * FROM one_file
SET spark.sql.files.maxPartitionBytes=1k; SELECT * FROM zipped
SELECT * FROM stock WHERE date = DATE '2001-01-02'
SELECT * FROM bucketed
SELECT id, count(*) FROM bucketed GROUP BY id
SELECT * FROM hive_text
SET mapreduce.input.fileinputformat.split.maxsize=1000; SET spark.sql.files.maxPartitionBytes=1k; SELECT * FROM hive_text
SELECT * FROM hive_parts
SELECT * FROM hive_parts WHERE part = 2
SELECT * FROM hive_combined
SET mapreduce.input.fileinputformat.split.maxsize=20000; SELECT * FROM hive_combined
SET mapreduce.input.fileinputformat.split.maxsize=3000; SET mapreduce.input.fileinputformat.split.minsize.per.node=2000; SELECT * FROM hive_combined
