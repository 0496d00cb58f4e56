"""The extension as a PySpark job meets it."""

import os
import re
import signal
import subprocess
import sys
import time
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jobs import final_plan, jvm, settings, spark
from pyspark.sql import functions

EXAMPLE = Path(sys.argv[1])

BY_BRAND = "SELECT brand, sum(amount) AS total FROM sales JOIN items USING (item) GROUP BY brand ORDER BY brand"


def join_rule(result: str) -> str:
    return f"""strategy Mine {{
        rule join {{
            EquiJoin(left, right, type, keys, residual, exists)
            force always
            => {result}
        }}
    }}"""


MERGE = join_rule("SortMergeJoin(later(left), later(right), type, keys, residual, exists)")
HASH = join_rule("ShuffledHashJoin(later(left), later(right), type, keys, residual, BuildRight, exists)")
BROADCAST = join_rule("BroadcastHashJoin(later(left), later(right), type, keys, residual, BuildRight, exists)")


@contextmanager
def rules(text: str) -> Iterator[None]:
    """Always the same file, so every use is an edit that the planner must notice."""
    Path("mine.rules").write_text(text)
    with settings({"spark.plansmith.rules": "mine.rules"}):
        yield


@contextmanager
def logged() -> Iterator[list[str]]:
    """The lines that Plansmith logs during the block."""
    listeners = spark.sparkContext._jsc.sc().listenerBus()
    listeners.waitUntilEmpty()
    start = len(Path("plansmith.log").read_text())
    lines: list[str] = []
    yield lines
    listeners.waitUntilEmpty()
    lines += Path("plansmith.log").read_text()[start:].splitlines()


def planner_ids() -> list[int]:
    children = jvm.java.lang.ProcessHandle.current().children().toArray()
    ids = [int(str(child)) for child in children]
    return [pid for pid in ids if b"serve" in Path(f"/proc/{pid}/cmdline").read_bytes()]


class Case(unittest.TestCase):
    def executed(self, sql: str) -> str:
        """The plan that ran, once its rows and schema are known to be Spark's own."""
        frame = spark.sql(sql)
        rows = frame.collect()
        with settings({"spark.plansmith.mode": "off"}):
            stock = spark.sql(sql)
            self.assertEqual((rows, frame.schema), (stock.collect(), stock.schema))
        return final_plan(frame)

    def plans(self, sql: str) -> Iterator[str]:
        """With AQE off and on. Each must be what the planner predicted."""
        for adaptive in ("false", "true"):
            with settings({"spark.sql.adaptive.enabled": adaptive}), logged() as lines:
                plan = self.executed(sql)
            self.assertEqual(lines, [])
            yield plan


class Choices(Case):
    def test_an_edited_rule_changes_the_next_join(self) -> None:
        for text, operator in ((MERGE, "SortMergeJoin"), (HASH, "ShuffledHashJoin")):
            with rules(text):
                for plan in self.plans(BY_BRAND):
                    self.assertEqual(re.findall(r"\w+Join", plan), [operator])

    def test_subqueries_and_common_tables_get_the_choice_and_are_reused(self) -> None:
        sql = f"""WITH totals AS ({BY_BRAND})
            SELECT one.brand FROM totals one JOIN totals other ON one.total = other.total
            WHERE one.total > (SELECT min(amount) FROM sales JOIN items USING (item)) ORDER BY 1"""
        with rules(HASH):
            for plan in self.plans(sql):
                self.assertEqual(set(re.findall(r"\w+Join", plan)), {"ShuffledHashJoin"})
                self.assertIn("Subquery", plan)
                self.assertIn("Reused", plan)

    def test_a_cached_plan_gets_the_choice(self) -> None:
        with rules(HASH):
            cached = spark.sql(BY_BRAND).cache()
            self.addCleanup(cached.unpersist)
            self.assertRegex(self.executed(BY_BRAND), r"(?s)InMemoryRelation.*ShuffledHashJoin")

    def test_writes_are_eager_and_get_the_choice(self) -> None:
        store = spark._jsparkSession.sharedState().statusStore()
        with rules(HASH):
            for sql in (f"CREATE TABLE totals USING parquet AS {BY_BRAND}", f"INSERT INTO totals {BY_BRAND}"):
                with logged():
                    spark.sql(sql)
                self.assertIn("ShuffledHashJoin", store.executionsList().last().physicalPlanDescription())
        self.assertEqual(spark.table("totals").count(), 8)

    def test_dynamic_pruning_survives_a_choice_on_the_build_side(self) -> None:
        sql = """SELECT sum(amount) FROM sales JOIN (SELECT day FROM days JOIN items ON weekday = item
            WHERE brand = 'brand 1') USING (day)"""
        with rules(BROADCAST):
            for plan in self.plans(sql):
                self.assertIn("SubqueryBroadcast", plan)

    def test_skew_is_still_split(self) -> None:
        skew = "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"
        with rules(MERGE), settings({skew: "100", "spark.sql.adaptive.advisoryPartitionSizeInBytes": "100"}):
            self.assertIn("skew=true", self.executed("SELECT sum(sale) FROM sales JOIN items USING (item)"))

    def test_aqe_improves_a_choice_unless_that_is_forbidden(self) -> None:
        sizes = {"spark.sql.autoBroadcastJoinThreshold": "-1", "spark.sql.adaptive.autoBroadcastJoinThreshold": "1m"}
        with settings(sizes):
            self.assertIn("BroadcastHashJoin", self.executed(BY_BRAND))
            with rules("forbid broadcasts { BroadcastHashJoin() }"):
                self.assertNotIn("BroadcastHashJoin", self.executed(BY_BRAND))

    def test_a_rule_sets_the_partitions_of_a_join(self) -> None:
        for layout, printed in (
            ("hash_partitioning(keys.{}, 3)", r"hashpartitioning\(item#\d+L, 3\)"),
            ("single_partition()", "SinglePartition"),
        ):
            inputs = ", ".join(f"Exchange({layout.format(side)}, later({side}))" for side in ("left", "right"))
            with rules(join_rule(f"SortMergeJoin({inputs}, type, keys, residual, exists)")):
                for plan in self.plans("SELECT sale FROM sales JOIN items USING (item) ORDER BY sale LIMIT 3"):
                    self.assertEqual(len(re.findall("Exchange", plan)), 2, plan)
                    self.assertEqual(len(re.findall(f"Exchange {printed}", plan)), 2, plan)

    def test_a_rule_shapes_an_aggregate_and_floats_still_group_together(self) -> None:
        one_sorted_stage = """strategy Mine {
            rule sorted {
                Grouping(keys, plain, distinct: [], results, child)
                force always
                let values = [operand(key) for key in keys]
                => SortAggregate(keys, in_mode(plain, Complete), results, later(child), clustering: values)
            }
        }"""
        sql = "SELECT (amount - 6) * 0D AS zero, count(*) FILTER (WHERE day > 2) FROM sales GROUP BY 1"
        with rules(one_sorted_stage):
            for plan in self.plans(sql):
                self.assertEqual(re.findall(r"\w+Aggregate|Exchange", plan), ["SortAggregate", "Exchange"])

    def test_a_rule_sets_the_split_size_of_one_scan(self) -> None:
        narrow_splits = """strategy Mine {
            rule narrow {
                FileRelation(relation, output)
                force always
                => FileScan(relation, output, output, [], [], split_bytes: 1MB)
            }
        }"""
        usual = spark.table("sales").rdd.getNumPartitions()
        with rules(narrow_splits):
            self.assertGreater(spark.table("sales").rdd.getNumPartitions(), usual)
        self.assertEqual(spark.table("sales").rdd.getNumPartitions(), usual)

    def test_a_pin_holds_for_other_literals_and_no_other_query(self) -> None:
        sql = "SELECT count(*) FROM sales JOIN items USING (item) WHERE amount > {}"
        jvm.plansmith.Capture.save(spark.sql(sql.format(1))._jdf, "pinned.ron")
        Path("merge.rules").write_text(MERGE)
        command = [f"/proc/{planner_ids()[0]}/exe", "pin", "pinned.ron", "--pick", "first", "--rules", "merge.rules"]
        pin = subprocess.check_output(command, text=True)
        with rules(pin):
            for plan in self.plans(sql.format(3)):
                self.assertIn("SortMergeJoin", plan)
            self.assertNotIn("SortMergeJoin", self.executed(BY_BRAND))

    def test_the_cheapest_join_order_runs(self) -> None:
        sql = """SELECT count(*) FROM sales one JOIN sales other ON one.amount = other.amount
            JOIN items ON one.sale + 1 = items.item AND brand = 'brand 1'"""
        as_written = r"(?s)Join \[\(sale.*Join \[amount"
        self.assertRegex(final_plan(spark.sql(sql)), as_written)
        with settings({"spark.plansmith.pick": "cheapest"}):
            for plan in self.plans(sql):
                self.assertNotRegex(plan, as_written)

    def test_copies_that_read_other_partitions_are_not_shared(self) -> None:
        self.enterContext(settings({"spark.plansmith.pick": "cheapest"}))
        folder = str(Path("halves").resolve())
        spark.range(2000).selectExpr("id % 2 AS part", "id % 5 AS k", "id AS v").write.partitionBy("part").parquet(
            folder
        )
        total = f"SELECT k, max(v) AS v FROM parquet.`{folder}` WHERE part = {{}} GROUP BY k"
        query = f"SELECT sum(b.v - a.v) FROM ({total.format(0)}) a JOIN ({total.format(1)}) b USING (k)"
        self.assertEqual(spark.sql(query).collect()[0][0], 5)

    def test_a_users_operator_runs(self) -> None:
        with settings({"spark.plansmith.rules": str(EXAMPLE)}):
            for plan in self.plans((EXAMPLE / "distinct.sql").read_text()):
                self.assertIn("SortedDistinct", plan)

    def test_an_unknown_source_and_operator_pass_through(self) -> None:
        with settings({"spark.sql.sources.useV1SourceList": ""}), rules(HASH):
            folder = spark.table("items").inputFiles()[0]
            spark.read.parquet(folder).observe("seen", functions.count("*")).createOrReplaceTempView("observed")
            for plan in self.plans("SELECT sum(amount) FROM sales JOIN observed USING (item)"):
                self.assertRegex(plan, r"(?s)ShuffledHashJoin.*CollectMetrics.*BatchScan")


class Modes(Case):
    def test_advice_is_logged_and_not_run(self) -> None:
        with rules(HASH), settings({"spark.plansmith.mode": "advise"}), logged() as lines:
            self.assertNotIn("ShuffledHashJoin", self.executed(BY_BRAND))
        self.assertIn("ShuffledHashJoin", "".join(lines))

    def test_queries_stay_lazy_and_streams_are_left_alone(self) -> None:
        with rules("not a rule"):
            spark.sql(BY_BRAND)
            stream = spark.readStream.table("items").writeStream.format("noop").trigger(availableNow=True).start()
            stream.awaitTermination()
            self.assertEqual(stream.recentProgress[0]["numInputRows"], 50)

    def test_every_query_is_captured(self) -> None:
        with settings({"spark.plansmith.captureDir": "captured"}):
            spark.sql(BY_BRAND).collect()
            spark.table("items").write.option("password", "hunter2").parquet("copied")
        query, write = (file.read_text() for file in sorted(Path("captured").iterdir()))
        self.assertIn('Operator("Join"', query)
        self.assertIn("InsertIntoHadoopFsRelationCommand", write)
        self.assertNotIn("hunter2", write)

    def test_a_data_frame_is_captured_without_running_or_keeping_rows(self) -> None:
        frame = spark.createDataFrame([("a private row",)], "note string").selectExpr("raise_error(note)")
        jvm.plansmith.Capture.save(frame._jdf, "frame.ron")
        self.assertIn("RaiseError", Path("frame.ron").read_text())
        self.assertNotIn("private", Path("frame.ron").read_text())


class Failures(Case):
    def setUp(self) -> None:
        self.enterContext(rules(HASH))
        self.enterContext(settings({"spark.plansmith.strict": "false"}))
        self.assert_planned()

    def assert_planned(self) -> None:
        self.assertIn("ShuffledHashJoin", final_plan(spark.sql(BY_BRAND)))

    def assert_falls_back(self, reason: str) -> None:
        with logged() as lines:
            self.assertIn("BroadcastHashJoin", self.executed(BY_BRAND))
        self.assertRegex("\n".join(lines), rf"\APlansmith: using Spark's own plan: .*{reason}.*\Z")

    def test_a_planner_killed_between_queries(self) -> None:
        (planner,) = planner_ids()
        os.kill(planner, signal.SIGKILL)
        while Path(f"/proc/{planner}").exists():
            time.sleep(0.01)
        with logged() as lines:
            self.assert_planned()
        self.assertEqual(len(lines), 1)

    def test_a_planner_that_hangs_dies_or_answers_garbage(self) -> None:
        os.kill(planner_ids()[0], signal.SIGSTOP)
        with settings({"spark.plansmith.timeout": "200ms"}):
            self.assert_falls_back("did not answer")
        for script, reason in (
            ("kill -9 $$", "stopped"),
            ("echo garbage", "makes no sense"),
            ("""echo '{"Answer": 7}'""", "makes no sense"),
            ("""echo '{"Answer": {"Replay": {"root": 7}}}'""", "makes no sense"),
        ):
            Path("impostor").write_text(f"""rm impostor; echo '{{"Hello": []}}'; read query; {script}; exec cat""")
            self.assert_falls_back(reason)
        self.assert_planned()

    def test_a_broken_rule_file(self) -> None:
        with rules("strategy {"):
            self.assert_falls_back("mine.rules:1")
            with settings({"spark.plansmith.strict": "true"}), self.assertRaisesRegex(Exception, "mine.rules:1"):
                spark.sql(BY_BRAND).collect()
        with rules(HASH):
            self.assert_planned()

    def test_an_operator_whose_class_is_missing(self) -> None:
        text = (EXAMPLE / "sorted_distinct.rules").read_text().replace("example.", "missing.")
        with rules(text), logged() as lines:
            self.assertNotIn("SortedDistinct", self.executed((EXAMPLE / "distinct.sql").read_text()))
        self.assertRegex("\n".join(lines), r"\A.*missing.SortedDistinctExec\Z")

    def test_a_forbid_that_leaves_no_plan_fails_the_query(self) -> None:
        forbid = "forbid all_pairs { CartesianProduct() | BroadcastNestedLoopJoin() }"
        with rules(forbid), self.assertRaisesRegex(Exception, "all_pairs"):
            spark.sql("SELECT * FROM days, items").collect()


if __name__ == "__main__":
    with settings({"spark.plansmith.mode": "off"}):
        for statement in Path(__file__).with_name("shop.setup.sql").read_text().split(";")[:-1]:
            spark.sql(statement)
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]], verbosity=2)
