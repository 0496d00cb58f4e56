"""What the extension adds to planning inside Spark, and whether it leaks.

spark-submit --jars $(plansmith spark jar) --conf spark.sql.extensions=plansmith.Extension \
    benches/overhead.py SETUP.sql QUERY_FOLDER
"""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

TRIVIAL = "SELECT id + 1 FROM range(10) WHERE id > 2"
SMALL_JOIN = "SELECT count(*) FROM range(100) a JOIN range({}) b ON a.id = b.id"
ROUNDS = 7

spark = SparkSession.builder.config("spark.plansmith.strict", "true").getOrCreate()
jvm: Any = spark._jvm


def planning_ms(sql: str, mode: str) -> float:
    """From the analyzed plan to the executed one."""
    spark.conf.set("spark.plansmith.mode", mode)
    execution = spark.sql(sql)._jdf.queryExecution()
    start = time.perf_counter()
    execution.executedPlan()
    return (time.perf_counter() - start) * 1000


def overhead(name: str, queries: list[str], rounds: int) -> None:
    """Takes turns, and leaves out the first half of the rounds, which warm the JVM and the statistics."""
    turns = [[(planning_ms(sql, "off"), planning_ms(sql, "on")) for sql in queries] for _ in range(rounds)]
    by_query = list(zip(*turns[rounds // 2 :], strict=True))
    alone = statistics.median(statistics.median(off for off, _ in runs) for runs in by_query)
    added = [statistics.median(on - off for off, on in runs) for runs in by_query]
    print(f"{name}: Spark {alone:.1f} ms; adds {statistics.median(added):.1f} ms (median), {max(added):.1f} ms (most)")


def resources() -> dict[str, int]:
    driver = jvm.java.lang.ProcessHandle.current()
    children = [int(str(child)) for child in driver.children().toArray()]
    (planner,) = [pid for pid in children if b"serve" in Path(f"/proc/{pid}/cmdline").read_bytes()]
    status = dict(line.split(":", 1) for line in Path(f"/proc/{planner}/status").read_text().splitlines())
    jvm.System.gc()
    runtime = jvm.Runtime.getRuntime()
    return {
        "driver heap MB": (runtime.totalMemory() - runtime.freeMemory()) >> 20,
        "driver handles": len(list(Path(f"/proc/{driver}/fd").iterdir())),
        "planner MB": int(status["VmRSS"].split()[0]) >> 10,
        "planner handles": len(list(Path(f"/proc/{planner}/fd").iterdir())),
    }


def leaks() -> list[str]:
    """What grew while 8 threads planned 10,000 queries, after a batch to warm up."""
    spark.conf.set("spark.plansmith.mode", "on")

    def plan(number: int) -> None:
        spark.sql(SMALL_JOIN.format(number + 1))._jdf.queryExecution().executedPlan()

    held = []
    with ThreadPoolExecutor(8) as threads:
        for start in range(0, 11_000, 1_000):
            list(threads.map(plan, range(start, start + 1_000)))
            held.append(resources())
            print(f"after {start:,} queries: {held[-1]}", flush=True)
    return [name for name, first in held[0].items() if held[-1][name] > first * 1.25 + 8]


if __name__ == "__main__":
    for statement in Path(sys.argv[1]).read_text().split(";\n"):
        if statement.strip():
            spark.sql(statement)
    overhead("the folder's queries", [file.read_text() for file in sorted(Path(sys.argv[2]).glob("*.sql"))], ROUNDS)
    overhead("a trivial query", [TRIVIAL], 2_000)
    if grown := leaks():
        sys.exit(f"these leak: {', '.join(grown)}")
