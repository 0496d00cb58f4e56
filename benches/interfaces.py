"""The time and memory of each command, the language server and the Python calls, from the installed wheel.

python3 benches/interfaces.py SETUP.sql QUERY_FOLDER

"Small" and "large" are the folder's smallest and largest plans. The other inputs are generated.
"""

import argparse
import contextlib
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import plansmith
import pyarrow
import pyarrow.parquet
from pyspark.sql import DataFrame, SparkSession

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("setup", type=os.path.abspath)
parser.add_argument("queries", type=os.path.abspath)
parser.add_argument("--rounds", type=int, default=5, help="each time is the median of so many")
parser.add_argument("--captures", type=int, default=1_000, help="in the folder that `test` is given")
parser.add_argument("--files", type=int, default=100_000, help="in the table of many files")
options = parser.parse_args()

# A child inherits its parent's peak memory, so each command is started by a small process of its own.
MEASURE = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp("plansmith", sys.argv, os.environ, file_actions=quiet), 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss)
"""
RULE = "forbid rule_{0} {{ ProjectExec(child) when size(child) == {0} }}\n"


def row(what: str, seconds: list[float], memory: str = "") -> None:
    print(f"| {what} | {statistics.median(seconds) * 1000:,.1f} ms | {memory} |", flush=True)


def time_command(what: str, *arguments: str | Path, rounds: int = options.rounds) -> None:
    def once() -> tuple[float, int]:
        done = subprocess.run([sys.executable, "-c", MEASURE, *arguments], capture_output=True, text=True, check=True)
        status, seconds, kilobytes = done.stdout.split()
        # A difference between plans, or a rule that no query covers, exits with 1.
        if status not in ("0", "1"):
            sys.exit(f"{what} failed:\n{done.stderr}")
        return float(seconds), int(kilobytes)

    seconds, kilobytes = zip(*(once() for _ in range(rounds)), strict=True)
    row(what, list(seconds), f"{max(kilobytes) >> 10} MB")


def time_call(what: str, call: Callable[..., object], *arguments: object) -> None:
    def once() -> float:
        start = time.perf_counter()
        call(*arguments)
        return time.perf_counter() - start

    once()
    row(what, [once() for _ in range(options.rounds)])


@contextlib.contextmanager
def running(*arguments: str | Path) -> Iterator[Any]:
    pipe = subprocess.PIPE
    with subprocess.Popen(["plansmith", *arguments], stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT) as process:
        try:
            yield process
        finally:
            process.kill()


def one_query(size: str, capture: Path, sql: Path) -> None:
    for command in ("explain --pick first", "explain", "candidates", "why", "diff", "trace", "report", "pin", "splits"):
        time_command(f"`{command}`, {size}", *command.split(), capture)
    time_command(f"`explain` of SQL, {size}", "explain", sql, "--catalog", options.setup)
    time_command(f"`run`, {size}", "run", sql, "--setup", options.setup, rounds=1)

    edits = itertools.count()
    Path("edited.rules").write_text("")
    with running("explain", capture, "--rules", "edited.rules", "--watch") as watcher:

        def await_plan() -> None:
            next(line for line in watcher.stdout if line.startswith(b"watching"))

        def save() -> None:
            Path("edited.rules").write_text(RULE.format(next(edits)))
            await_plan()

        await_plan()
        time_call(f"Rule file saved to new plan, {size}", save)


def many_queries(captures: list[Path]) -> None:
    Path("suite").mkdir()
    for number, capture in zip(range(options.captures), itertools.cycle(captures)):
        shutil.copy(capture, f"suite/{number}.ron")
    time_command(f"`test --update`, {options.captures:,} captures", "test", "suite", "--update", rounds=1)
    time_command(f"`test`, {options.captures:,} captures", "test", "suite", rounds=1)
    time_command(f"`rules coverage`, {len(captures)} captures", "rules", "coverage", "captures", rounds=1)


def many_files() -> None:
    pyarrow.parquet.write_table(pyarrow.table({"n": range(100)}), "part.parquet")
    for number in range(options.files):
        folder = Path(f"events/day={number // 100}")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile("part.parquet", folder / f"{number}.parquet")
    Path("events.sql").write_text("SELECT n, count(*) FROM parquet.`events` WHERE n > 10 GROUP BY n")
    time_command(f"`explain`, {options.files:,} files, first time", "explain", "events.sql", rounds=1)
    time_command(f"`explain`, {options.files:,} files", "explain", "events.sql")


def authoring(count: int) -> None:
    path = Path(f"authoring-{count}/mine.rules").absolute()
    path.parent.mkdir()
    path.write_text("".join(map(RULE.format, range(count))))
    for command in ("rules check", "rules fmt", "rules list --rules"):
        time_command(f"`{command}`, {count:,} rules", *command.split(), path)

    with running("lsp") as server:

        def tell(method: str, params: object, **more: object) -> None:
            body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            server.stdin.flush()

        def receive() -> None:
            length = int(server.stdout.readline().split()[1])
            server.stdout.readline()
            assert "error" not in json.loads(server.stdout.read(length))

        def ask(method: str, params: object) -> None:
            tell(method, params, id=1)
            receive()

        document = {"uri": path.as_uri(), "languageId": "rules", "version": 1, "text": path.read_text()}

        def edit(method: str) -> None:
            tell(method, {"textDocument": document, "contentChanges": [{"text": document["text"]}]})
            receive()

        ask("initialize", {"capabilities": {}})
        tell("initialized", {})
        edit("textDocument/didOpen")
        time_call(f"Language server, edit to diagnostics, {count:,} rules", edit, "textDocument/didChange")
        place = {"textDocument": document, "position": {"line": 0, "character": RULE.format(0).index("size")}}
        for request in ("hover", "completion"):
            time_call(f"Language server, {request}, {count:,} rules", ask, f"textDocument/{request}", place)


def python_calls(queries: dict[str, Path]) -> None:
    time_call("`plansmith.jar`", plansmith.jar)
    builder = SparkSession.builder.config("spark.ui.showConsoleProgress", "false")
    with plansmith.enable(builder).getOrCreate() as spark:
        for statement in filter(str.strip, Path(options.setup).read_text().split(";\n")):
            spark.sql(statement)
        for size, sql in queries.items():
            frame: DataFrame = spark.sql(sql.read_text())
            time_call(f"`plansmith.capture`, {size}", plansmith.capture, frame, "frame.ron")
            time_call(f"`plansmith.explain`, {size}", plansmith.explain, frame)
            time_call(f"`plansmith.candidates`, {size}", plansmith.candidates, frame)


def main() -> None:
    print("| Interface | Time | Peak memory |\n|---|---|---|")
    time_command("`spark jar`, first time", "spark", "jar", rounds=1)
    time_command("`spark jar`", "spark", "jar")
    time_command("`capture`", "capture", options.queries, "--setup", options.setup, "--out", "captures", rounds=1)
    captures = sorted(Path("captures").iterdir(), key=lambda capture: capture.stat().st_size)
    picked = {"small": captures[0], "large": captures[-1]}
    queries = {size: Path(options.queries, f"{capture.stem}.sql") for size, capture in picked.items()}
    for size, capture in picked.items():
        one_query(f"{size} ({capture.stem})", capture, queries[size])

    large = queries["large"].read_text().strip().removesuffix(";")
    Path("tenfold.sql").write_text(" UNION ALL ".join([f"SELECT * FROM ({large}\n)"] * 10))
    time_command("`explain` of SQL, ten times the large", "explain", "tenfold.sql", "--catalog", options.setup)
    many_queries(captures)
    many_files()
    authoring(10)
    authoring(2_000)
    python_calls(queries)


with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
    os.environ["XDG_CACHE_HOME"] = os.path.join(scratch, "cache")
    main()
