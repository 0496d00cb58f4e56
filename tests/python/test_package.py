"""The installed wheel, on real Spark."""

import contextlib
import json
import os
import tempfile
import unittest
from pathlib import Path

import plansmith
from pyspark.sql import SparkSession

MERGE = """
strategy Mine {
    rule merge {
        EquiJoin(left, right, type, keys, residual)
        force always
        => SortMergeJoin(later(left), later(right), type, keys, residual)
    }
}
"""


class Package(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.folder / "mine.rules").write_text(MERGE)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings = {"spark.ui.enabled": "false", "spark.plansmith.strict": "true"}
        settings["spark.sql.warehouse.dir"] = str(cls.folder / "warehouse")
        builder = SparkSession.builder.master("local[1]").config(map=settings)
        cls.spark = plansmith.enable(builder, rules=[cls.folder / "mine.rules"]).getOrCreate()
        cls.addClassCleanup(cls.spark.stop)

    def joined(self):
        return self.spark.range(1000).join(self.spark.range(10).selectExpr("id", "id * 2 AS `<b>`"), "id")

    def test_the_session_runs_the_rules_plan(self):
        frame = self.joined()
        self.assertEqual(len(frame.collect()), 10)
        self.assertIn("SortMergeJoin", frame._jdf.queryExecution().executedPlan().toString())

    def test_explain_uses_the_sessions_rules_and_keeps_markup_as_text(self):
        explained = plansmith.explain(self.joined())
        self.assertIn("Mine.merge", explained)
        self.assertIn("&lt;b&gt;", explained._repr_html_())
        self.assertIn("SortMergeJoin", json.loads(plansmith.explain(self.joined(), format="json"))["plan"])

    def test_candidates_include_sparks_plan_and_draw_inline(self):
        listed = plansmith.candidates(self.joined(), top=3)
        (sparks,) = [candidate for candidate in listed if candidate.first]
        self.assertIn("BroadcastHashJoin", sparks.plan)
        self.assertRegex(
            listed._repr_html_(), r"(?s)\A<iframe [^<]*SortMergeJoin[^<]*BroadcastHashJoin[^<]*</iframe>\Z"
        )

    def test_capture_does_not_run_the_query(self):
        plansmith.capture(self.spark.range(3).selectExpr("raise_error('ran')"), self.folder / "query.ron")
        self.assertIn("RaiseError", (self.folder / "query.ron").read_text())

    def test_the_manuals_example(self):
        page = Path(__file__).parents[2].joinpath("docs/python.md").read_text()
        (self.folder / "my.rules").write_text("forbid products { CartesianProduct() }")
        self.addCleanup(self.spark.conf.set, "spark.plansmith.rules", self.spark.conf.get("spark.plansmith.rules"))
        with contextlib.chdir(self.folder):
            exec(page.split("```python")[1].split("```")[0])  # noqa: S102
        self.assertIn('Operator("Join"', (self.folder / "plans/join.ron").read_text())

    def test_a_broken_rule_file_is_named(self):
        (self.folder / "broken.rules").write_text("strategy {")
        with self.assertRaisesRegex(plansmith.PlansmithError, "broken.rules"):
            plansmith.explain(self.joined(), rules=[self.folder / "broken.rules"])
