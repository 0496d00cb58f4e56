"""Captures testdata2.sql, whose table is an RDD and so cannot be made in SQL.

Run it with: spark-submit --jars $(plansmith spark jar) examples/testdata2.py
"""

from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

spark: Any = SparkSession.builder.getOrCreate()
pairs = spark.sparkContext.parallelize([(a, b) for a in (1, 2, 3) for b in (1, 2)], 2)
spark.createDataFrame(pairs, "a INT, b INT").createOrReplaceTempView("testdata2")

script = Path(__file__)
query = spark.sql(script.with_suffix(".sql").read_text())
spark._jvm.plansmith.Capture.save(query._jdf, str(script.with_suffix(".ron")))
