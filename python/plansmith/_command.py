"""Runs the `plansmith` command."""

import functools
import importlib.metadata
import os
import subprocess
from collections.abc import Mapping
from typing import TypeAlias

StrPath: TypeAlias = str | os.PathLike[str]


class PlansmithError(Exception):
    """Bad input, or a query with no plan. The message names the file, the place and the cause."""


@functools.cache
def _binary() -> str:
    installed = importlib.metadata.files("plansmith") or []
    return str(next(file.locate() for file in installed if file.name == "plansmith"))


def run(*arguments: StrPath, environment: Mapping[str, str] | None = None) -> str:
    """The command's standard output."""
    done = subprocess.run(
        [_binary(), *arguments],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(environment or {})},
        check=False,
    )
    if done.returncode != 0:
        raise PlansmithError(done.stderr.strip())
    return done.stdout
