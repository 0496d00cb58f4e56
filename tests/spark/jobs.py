"""What the tests that run as PySpark jobs share. `tests/suite/spark/extension.rs` submits each in a scratch folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyspark.sql import DataFrame, SparkSession

spark = SparkSession.builder.getOrCreate()
jvm: Any = spark._jvm


@contextmanager
def settings(pairs: dict[str, str]) -> Iterator[None]:
    before = {key: spark.conf.get(key, None) for key in pairs}
    for key, value in pairs.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key, old in before.items():
            spark.conf.unset(key) if old is None else spark.conf.set(key, old)


def final_plan(frame: DataFrame) -> str:
    return str(frame._jdf.queryExecution().executedPlan().toString()).split("== Initial Plan ==")[0]
