"""Captures, explains and compares the plans of a DataFrame. None of these runs its query."""

from __future__ import annotations

import contextlib
import dataclasses
import html
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from plansmith._command import PlansmithError, StrPath, run
from plansmith._session import Pick

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class Explanation(str):
    """A plan's text. A notebook shows it without wrapping its lines."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(self)}</pre>'


@dataclasses.dataclass(frozen=True)
class Candidate:
    rank: int
    cost: float
    """In seconds."""
    first: bool
    """Whether it is Spark's own plan."""
    picked: bool
    shuffles: int
    bytes_moved: float
    differences: list[str]
    plan: str = dataclasses.field(repr=False)


class Candidates(list[Candidate]):
    """Plans in cost order. A notebook draws them side by side."""

    def __init__(self, listed: Iterable[Candidate], report: str) -> None:
        super().__init__(listed)
        self._report = report

    def _repr_html_(self) -> str:
        page = html.escape(self._report)
        return f'<iframe sandbox style="width: 100%; height: 40em; border: 0" srcdoc="{page}"></iframe>'


def capture(frame: DataFrame, path: StrPath) -> None:
    """Saves the DataFrame's optimized logical plan as a plan file."""
    jvm: Any = frame.sparkSession._jvm
    try:
        jvm.plansmith.Capture.save(frame._jdf, os.path.abspath(path))
    except TypeError as error:
        # Py4J takes a class that it cannot find for a package.
        raise PlansmithError("this session lacks Plansmith's jar; create it with plansmith.enable(builder)") from error


def explain(
    frame: DataFrame,
    *,
    pick: Pick | None = None,
    format: Literal["cost", "spark", "json", "dot"] = "cost",
    rules: Iterable[StrPath] = (),
) -> Explanation:
    """The DataFrame's plan, under the session's pick and rules, and any further `rules`."""
    chosen = pick or frame.sparkSession.conf.get("spark.plansmith.pick", None) or "cheapest"
    with _captured(frame, rules) as (query, options):
        return Explanation(run("explain", query, "--pick", chosen, "--format", format, *options))


def candidates(frame: DataFrame, *, top: int = 5, rules: Iterable[StrPath] = ()) -> Candidates:
    """The DataFrame's `top` cheapest plans. Spark's own is always among them."""
    with _captured(frame, rules) as (query, options):
        listed = json.loads(run("candidates", query, "--top", str(top), "--format", "json", *options))
        report = query.with_suffix(".html")
        run("report", query, "--top", str(top), "--out", report, *options)
        return Candidates((Candidate(**fields) for fields in listed), report.read_text(encoding="utf-8"))


@contextlib.contextmanager
def _captured(frame: DataFrame, rules: Iterable[StrPath]) -> Iterator[tuple[Path, list[str]]]:
    """A temporary plan file, and the options that load the rules."""
    sessions = (frame.sparkSession.conf.get("spark.plansmith.rules", None) or "").split(",")
    paths = [*filter(None, map(str.strip, sessions)), *map(str, rules)]
    with tempfile.TemporaryDirectory() as folder:
        query = Path(folder, "query.ron")
        capture(frame, query)
        yield query, [f"--rules={path}" for path in paths]
