"""An ordinary PySpark job. Nothing in it knows of Plansmith."""

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
rides = spark.range(1_000_000).selectExpr("id AS ride", "id % 2000 AS station")
stations = spark.range(2000).selectExpr("id AS station", "id % 4 AS district")
by_district = rides.join(stations, "station").groupBy("district").count().orderBy("district")
by_district.show()
by_district.explain()
