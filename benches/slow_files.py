"""What the extension adds to planning where a file takes 50 ms to open, as on an object store.

Compile `tests/spark/SlowFileSystem.scala` into slow.jar, and run this in an empty folder:

spark-submit --jars $(plansmith spark jar) --conf spark.sql.extensions=plansmith.Extension \
    --driver-class-path slow.jar --conf spark.hadoop.fs.slow.impl=SlowFileSystem benches/slow_files.py
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet
from pyspark.sql import SparkSession

FILES, ROWS, MILLIS_TO_OPEN, ROUNDS = 250, 1_000, 50, 5
JOIN = "SELECT count(*) FROM {} JOIN {} USING (id)"

spark = SparkSession.builder.config("spark.plansmith.strict", "true").getOrCreate()
neighbour = spark.newSession()
jvm: Any = spark._jvm


def cold_table() -> str:
    """The name of a view over files that no query has seen."""
    folder = tempfile.mkdtemp(dir=".")
    for number in range(FILES):
        ids = range(number * ROWS, (number + 1) * ROWS)
        pyarrow.parquet.write_table(pyarrow.table({"id": ids}), f"{folder}/{number}.parquet")
    name = Path(folder).name
    spark.read.schema("id bigint").parquet(f"slow://{Path(folder).absolute()}").createOrReplaceTempView(name)
    return name


def planning_seconds(session: SparkSession, sql: str, mode: str) -> float:
    session.conf.set("spark.plansmith.mode", mode)
    execution = session.sql(sql)._jdf.queryExecution()
    start = time.perf_counter()
    execution.executedPlan()
    return time.perf_counter() - start


def added(sql: str) -> float:
    return planning_seconds(spark, sql, "on") - planning_seconds(spark, sql, "off")


def slowest_neighbour() -> float:
    """The longest that another session takes to plan a small join, while this one plans a cold one."""
    with ThreadPoolExecutor(1) as thread:
        cold = thread.submit(added, JOIN.format(cold_table(), cold_table()))
        waits: list[float] = []
        while not waits or not cold.done():
            waits.append(planning_seconds(neighbour, JOIN.format("range(9)", "range(5)"), "on"))
            time.sleep(0.05)
    return max(waits)


def report(name: str, measure: Callable[[], float]) -> None:
    first, *later = (measure() for _ in range(ROUNDS + 1))
    print(f"{name}: {statistics.median(later):.3f} s (median), {max(later):.3f} s (most), {first:.3f} s (first)")


if __name__ == "__main__":
    jvm.SlowFileSystem.reset(MILLIS_TO_OPEN)
    planning_seconds(neighbour, JOIN.format("range(9)", "range(5)"), "on")
    report("LIMIT 5 adds", lambda: added(f"SELECT * FROM {cold_table()} LIMIT 5"))
    report("a cold join adds", lambda: added(JOIN.format(cold_table(), cold_table())))
    report("another session plans in", slowest_neighbour)
