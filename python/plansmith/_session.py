"""Puts the extension into a Spark session."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, TypeAlias

from plansmith._command import StrPath, run

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Pick: TypeAlias = Literal["cheapest", "first"]


def jar() -> str:
    """The path of the extension's jar. The first call compiles it, for the Spark that this Python would start."""
    import pyspark

    home = os.environ.get("SPARK_HOME") or os.path.dirname(pyspark.__file__)
    return run("spark", "jar", environment={"SPARK_HOME": home}).strip()


def enable(
    builder: SparkSession.Builder,
    *,
    rules: Iterable[StrPath] = (),
    pick: Pick = "cheapest",
    mode: Literal["on", "advise", "off"] = "on",
) -> SparkSession.Builder:
    """Has the builder's session run Plansmith's plans. Call it last, before the session is first created."""

    def add(key: str, value: str) -> None:
        given = str(builder._options.get(key) or "").split(",")
        builder.config(key, ",".join(dict.fromkeys(item for item in [*given, value] if item)))

    add("spark.jars", jar())
    add("spark.sql.extensions", "plansmith.Extension")
    for path in rules:
        add("spark.plansmith.rules", os.path.abspath(path))
    return builder.config("spark.plansmith.pick", pick).config("spark.plansmith.mode", mode)
