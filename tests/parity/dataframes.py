"""Records queries that SQL cannot write, for `plansmith parity --recorded`.

Usage: dataframes.py EXTENSION_JAR FOLDER. The working directory is scratch space.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyspark
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F


def plain_cases(spark: SparkSession, rows: DataFrame) -> dict[str, DataFrame]:
    from_rdd = spark.createDataFrame(spark.sparkContext.parallelize([(1, 2)]), "a INT, b INT")
    rows.write.partitionBy("k").parquet("parts")
    rows.write.json("lines")
    spark.conf.set("spark.sql.sources.useV1SourceList", "")
    parts, lines = spark.read.parquet("parts"), spark.read.json("lines")
    totals = spark.table("stored").groupBy("k").count()
    return {
        "rdd": from_rdd.where("b < 2").select("b", "a"),
        "rdd_joined": from_rdd.alias("l").join(from_rdd.alias("r"), "a"),
        "checkpoint": rows.repartition(3, "k").sortWithinPartitions("k").localCheckpoint(False).groupBy("k").count(),
        "observed": rows.repartition("k").observe("seen", F.count("id")).groupBy("k").count(),
        "drop_duplicates": rows.dropDuplicates(["k"]),
        "cached_frame": rows.where("id > 4").cache().select("k"),
        "repeated_totals": totals.where("k > 0").join(totals.agg(F.max("count").alias("count")), "count"),
        "transform": spark.sql("SELECT TRANSFORM (id) USING 'cat' AS (a) FROM range(3)"),
        "command_result.differs": spark.sql("SHOW TABLES"),
        "v2_parquet": parts.where("k = 1 AND id > 2").select("id"),
        "v2_parquet_whole": parts,
        "v2_json": lines.where("id > 2"),
        "v2_joined": parts.join(lines.where("id = 1"), "k").join(parts.select("id"), "id"),
    }


def python_cases(rows: DataFrame) -> dict[str, DataFrame]:
    same: Any = lambda value: value  # Spark would read a def's type hints.

    def mean(values: pd.Series) -> float:
        return float(values.mean())

    class Twice:
        def eval(self, value: int) -> Iterator[tuple[int]]:
            yield from [(value,), (value,)]

    pickled = F.udf(same, "long", useArrow=False)
    vectorized: Any = F.pandas_udf(same, "long")
    average: Any = F.pandas_udf(mean, "double")
    for name, arrow in [("twice", False), ("arrow_twice", True)]:
        rows.sparkSession.udtf.register(name, F.udtf(Twice, returnType="n: long", useArrow=arrow))
    rows.createOrReplaceTempView("numbers")
    rows.write.saveAsTable("stored")
    by_key = Window.partitionBy("k").orderBy("id")
    ranked = rows.withColumn("r", F.rank().over(by_key))
    groups, schema = rows.groupBy("k"), rows.schema
    return {
        "udf": rows.where(pickled("id") > 1).select(pickled("k")),
        "udf_between_windows": ranked.withColumn("n", pickled("r")).withColumn("s", F.sum("n").over(by_key)),
        "udf_default": rows.select(F.udf(same, "long")("id")).limit(2),
        "pandas_udf": groups.count().select("k", vectorized("count").alias("n")).groupBy("k").max("n"),
        "pandas_udf_on_files": rows.sparkSession.table("stored").select(vectorized("id")),
        "pandas_aggregate": groups.agg(average("id")),
        "pandas_aggregate_global": rows.agg(average("id")),
        "pandas_window": rows.select(average("id").over(Window.partitionBy("k"))),
        "pandas_groups": groups.applyInPandas(same, schema),
        "arrow_groups": groups.applyInArrow(same, schema),
        "pandas_cogroups": groups.cogroup(rows.groupBy("id")).applyInPandas(lambda left, _: left, schema),
        "arrow_cogroups": groups.cogroup(rows.groupBy("id")).applyInArrow(lambda left, _: left, schema),
        "pandas_map": rows.mapInPandas(same, schema),
        "arrow_map": rows.mapInArrow(same, schema),
        "udtf": rows.sparkSession.sql("SELECT k, n FROM numbers, LATERAL twice(id)"),
        "arrow_udtf": rows.sparkSession.sql("SELECT k, n FROM numbers, LATERAL arrow_twice(id)"),
    }


def compile_scala_cases() -> str:
    jars = Path(pyspark.__file__).parent / "jars"
    source = Path(__file__).with_name("Datasets.scala")
    compiler = ["java", "-cp", f"{jars}/*", "scala.tools.nsc.Main", "-usejavacp", "-Werror"]
    subprocess.run([*compiler, "-d", "cases.jar", str(source)], check=True)
    return "cases.jar"


def record(spark: Any, frame: Any, stem: Path) -> None:
    """Saves a JVM Dataset's plan file, and Spark's own plan with AQE off and on."""
    spark._jvm.plansmith.Capture.save(frame, f"{stem}.ron")
    skip = spark._jvm.org.apache.spark.sql.execution.CommandExecutionMode.SKIP()
    for mode, adaptive in [("static", False), ("adaptive", True)]:
        spark.conf.set("spark.sql.adaptive.enabled", adaptive)
        plan = frame.sparkSession().sessionState().executePlan(frame.logicalPlan(), skip).executedPlan()
        Path(f"{stem}.{mode}.txt").write_text(plan.toString())


def main(extension: str, folder: str) -> None:
    settings = {
        "spark.master": "local[2]",
        "spark.ui.enabled": "false",
        "spark.driver.extraClassPath": f"{extension}:{compile_scala_cases()}",
        "spark.sql.maxMetadataStringLength": "1000000",
    }
    spark: Any = SparkSession.builder.config(map=dict(settings)).getOrCreate()
    rows = spark.range(9).selectExpr("id", "id % 3 AS k")
    frames = {name: frame._jdf for name, frame in (python_cases(rows) | plain_cases(spark, rows)).items()}
    for name, frame in (
        frames | dict(spark._jvm.org.apache.spark.sql.parity.Datasets.cases(spark._jsparkSession))
    ).items():
        record(spark, frame, Path(folder) / f"frames-{name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
