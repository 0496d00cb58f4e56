"""Under the default settings, a job sees just what it would under stock Spark."""

import os
import re
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path

import fastparquet
import pandas
import pyarrow
import pyarrow.parquet
from jobs import final_plan, jvm, settings, spark

STOCK = {"spark.plansmith.mode": "off"}


def folder():
    return tempfile.mkdtemp(dir=".")


def written(query, path=None, files=1):
    path = os.path.abspath(path or folder())
    with settings(STOCK):
        spark.sql(query).coalesce(files).write.mode("append").parquet(path)
    return path


def view(name, query, files=1):
    spark.read.parquet(written(query, files=files)).createOrReplaceTempView(name)


def overwrite_quietly(path, **columns):
    """Keeps the time at which the file was modified, as `cp -p` and `rsync` do."""
    pyarrow.parquet.write_table(pyarrow.table(columns), path, compression="none", use_dictionary=False)
    os.utime(path, (1e9, 1e9))


def rows(frame):
    return sorted(map(tuple, frame.collect()), key=repr)


class Case(unittest.TestCase):
    def assert_as_stock(self, job, raises=False):
        """`job` is a query or a function."""

        def outcome():
            try:
                return job() if callable(job) else rows(spark.sql(job))
            except Exception as error:
                if not raises:
                    raise
                return re.search(r"\[[A-Z_.]+\]", str(error)).group()

        with settings(STOCK):
            expected = outcome()
        self.assertEqual(outcome(), expected)
        return expected


class Readers(Case):
    def test_partition_values_come_from_the_folders(self):
        path = folder()
        for zone, shelf in (("1", "7"), ("01", "7"), ("2", "8")):
            written("SELECT 99 AS shelf, id AS item FROM range(5)", f"{path}/zone={zone}/shelf={shelf}")
        spark.read.parquet(path).createOrReplaceTempView("stock")
        for condition in ("zone = 1", "shelf = 7", "zone = 2 AND shelf = 8 AND item < 3"):
            half = f"SELECT item FROM stock WHERE {condition}"
            self.assert_as_stock(f"SELECT count(*) FROM ({half} UNION ALL {half}) JOIN items USING (item)")

    def test_no_new_condition_reaches_a_reader_whose_footers_are_false(self):
        path = folder()
        column = pandas.Categorical([1, 40, 3] * 20_000, categories=[1, 40, 3])
        fastparquet.write(f"{path}/0.parquet", pandas.DataFrame({"item": column}), stats=True)
        spark.read.parquet(path).createOrReplaceTempView("misstated")
        query = "SELECT count(*) FROM misstated JOIN items USING (item) WHERE item_again BETWEEN 30 AND 49"
        self.assertEqual(self.assert_as_stock(query), [(20_000,)])
        self.assertNotIn("Join", final_plan(spark.sql(query)))

    def test_the_lines_of_text_that_are_dropped_stay_the_same(self):
        path = Path(folder())
        lines = (f"{i % 50},{i % 7},{'x' if i % 9 == 0 else i}\n" for i in range(60_000))
        (path / "0.csv").write_text("".join(lines))
        frame = spark.read.csv(str(path), "item bigint, day int, units int", mode="DROPMALFORMED")
        frame.createOrReplaceTempView("dirty")
        self.assert_as_stock(
            "SELECT max(everything), count(units) FROM (SELECT *, count(day) OVER () everything FROM dirty)"
        )
        self.assert_as_stock("SELECT * FROM (SELECT max(day) FROM dirty), (SELECT max(units), count(*) FROM dirty)")
        self.assert_as_stock("SELECT count(*) FROM dirty JOIN items USING (item) WHERE units > item_again OR day = 1")

    def test_a_table_that_skips_bad_files_proves_nothing(self):
        path = folder()
        file = Path(path, "0.parquet")
        overwrite_quietly(file, item=list(range(10)), text=["words"] * 10)
        text = pyarrow.parquet.read_metadata(file).row_group(0).column(1)
        with file.open("r+b") as damaged:
            damaged.seek(text.data_page_offset)
            damaged.write(b"\xff" * 30)
        spark.read.option("ignoreCorruptFiles", "true").parquet(path).createOrReplaceTempView("damaged")
        self.assert_as_stock("SELECT max(n), count(text) FROM (SELECT text, count(item) OVER () n FROM damaged)")
        self.assertIn("Join", final_plan(spark.sql("SELECT count(*) FROM sales JOIN damaged USING (item)")))


class ChangingFiles(Case):
    JOIN = "SELECT count(*), sum(item) FROM sales JOIN wanted USING (item)"

    def wanted(self, items):
        file = Path(folder(), "0.parquet").absolute()
        overwrite_quietly(file, item=items)
        spark.read.parquet(str(file.parent)).createOrReplaceTempView("wanted")
        return file

    def test_only_the_rows_of_a_file_change(self):
        def job():
            file = self.wanted([1, 2, 3, 4])
            before = rows(spark.sql(self.JOIN))
            overwrite_quietly(file, item=[1, 3, 3, 4])
            return before, rows(spark.sql(self.JOIN))

        self.assert_as_stock(job)

    def test_a_file_changes_between_planning_and_running(self):
        uses = {
            "collect": rows,
            "toPandas": lambda frame: frame.toPandas().values.tolist(),
            "rdd": lambda frame: frame.rdd.map(tuple).collect(),
            "iterator": lambda frame: list(frame.toLocalIterator()),
        }
        for adaptive in ("true", "false"):
            for name, use in uses.items():

                def job(use=use):
                    file = self.wanted([1, 2, 3, 4])
                    frame = spark.sql(self.JOIN)
                    self.assertEqual("Join" in final_plan(frame), spark.conf.get("spark.plansmith.mode", "on") == "off")
                    overwrite_quietly(file, item=[1, 9, 9, 4])
                    return use(frame)

                with self.subTest(name, adaptive=adaptive), settings({"spark.sql.adaptive.enabled": adaptive}):
                    self.assert_as_stock(job)

    def test_a_file_changes_before_a_cache_is_filled(self):
        def job():
            file = self.wanted([1, 2, 3, 4])
            frame = spark.sql(self.JOIN).cache()
            self.addCleanup(frame.unpersist)
            overwrite_quietly(file, item=[5, 6, 7, 8])
            return rows(frame)

        self.assert_as_stock(job)

    def test_a_file_is_lost(self):
        for is_planned in (False, True):

            def job(is_planned=is_planned):
                file = self.wanted([1, 2, 3, 4])
                frame = spark.sql(self.JOIN)
                if is_planned:
                    final_plan(frame)
                file.unlink()
                return rows(frame)

            self.assertIn("FILE_NOT_EXIST", self.assert_as_stock(job, raises=True))

    def test_rows_are_inserted_before_and_after_a_first_run(self):
        def job():
            spark.sql("DROP TABLE IF EXISTS wanted_days")
            spark.sql("CREATE TABLE wanted_days USING parquet AS SELECT int(id) AS day FROM range(0, 3, 1, 1)")
            frame = spark.sql("SELECT count(*) FROM sales JOIN wanted_days USING (day)")
            final_plan(frame)
            answers = []
            for day in (5, 6):
                spark.sql(f"INSERT INTO wanted_days VALUES ({day})")
                answers.append(rows(frame))
            return answers

        self.assert_as_stock(job)


class Errors(Case):
    """`divisor` is zero only for the items that `some_items` lacks."""

    def test_an_error_that_a_join_spares_stays_spared(self):
        for poisoned in (
            "SELECT item, max(units) / max(divisor) AS v FROM sales GROUP BY item",
            "SELECT item, units / divisor AS v FROM sales UNION ALL SELECT item, units FROM sales",
            "SELECT item, pmod(double(units), double(divisor)) AS v FROM sales",
        ):
            self.assert_as_stock(
                f"SELECT name, round(sum(v)) FROM ({poisoned}) JOIN some_items USING (item) GROUP BY 1"
            )

    def test_an_empty_broadcast_spares_the_other_side(self):
        self.assert_as_stock("""SELECT name, sum(units) FROM sales JOIN items USING (item)
            WHERE name LIKE '%x%' AND units / divisor > 0 GROUP BY name""")

    def test_a_pruned_partition_is_spared(self):
        path = os.path.abspath(folder())
        with settings(STOCK):
            spark.sql("SELECT *, item div 25 AS half FROM sales").write.partitionBy("half").parquet(path, "append")
        spark.read.parquet(path).createOrReplaceTempView("halves")
        self.assert_as_stock("""SELECT name, count(*) FROM halves JOIN items ON half = item_again
            WHERE name = 'n0' AND items.item < 1 AND units / divisor > 0 GROUP BY name""")

    def test_a_branch_stays_inside_its_case(self):
        guarded = "sum(CASE WHEN divisor = 0 THEN 0 ELSE double(units) / divisor END)"
        for other in ("count(DISTINCT id)", "count(DISTINCT day), count(DISTINCT id)", "count(*)"):
            self.assert_as_stock(
                f"SELECT name, {other}, round({guarded}) FROM sales JOIN items USING (item) GROUP BY 1"
            )
        self.assert_as_stock("SELECT item, count(DISTINCT id), sum(if(day = 1, units, 0) + 0) FROM sales GROUP BY item")


class Appearance(Case):
    TOTALS = "SELECT id % 90000 AS bucket, max(xxhash64(id)) AS h FROM sales GROUP BY 1"

    def test_partitions_that_reach_users_code(self):
        def after_explain(frame):
            final_plan(frame)
            return frame.rdd

        def cached(frame):
            try:
                return frame.cache().rdd.getNumPartitions()
            finally:
                frame.unpersist()

        for adaptive in ("true", "false"):
            with settings({"spark.sql.adaptive.enabled": adaptive}):
                self.assert_as_stock(lambda: spark.sql(self.TOTALS).rdd.getNumPartitions())
                self.assert_as_stock(lambda: after_explain(spark.sql(self.TOTALS)).getNumPartitions())
                self.assert_as_stock(lambda: spark.sql(self.TOTALS).localCheckpoint(False).rdd.getNumPartitions())
        self.assert_as_stock(lambda: cached(spark.sql(self.TOTALS)))

    def test_costly_work_above_a_shuffle_has_a_task_for_each_core(self):
        frame = spark.sql(f"SELECT max(sha2(repeat(string(h), 3), 256)) FROM ({self.TOTALS})")
        self.assertRegex(final_plan(frame), r"Exchange hashpartitioning")
        self.assertNotIn("Coalesce", final_plan(frame))

    def test_a_written_schema(self):
        def job():
            path = folder()
            query = "SELECT id, min(id) AS least, max(array(id)) AS list FROM range(50000) GROUP BY id"
            spark.sql(query).repartition(2, "id").write.parquet(path, "append")
            return str(pyarrow.parquet.read_schema(next(Path(path).glob("*.parquet"))).remove_metadata())

        self.assert_as_stock(job)

    def test_the_files_that_a_frame_reads(self):
        for query in (
            "SELECT units FROM sales JOIN items USING (item) ORDER BY units LIMIT 3",
            "SELECT units FROM sales JOIN items USING (item) WHERE name = 'none'",
        ):
            self.assertNotIn("Join", final_plan(spark.sql(query)))
            self.assert_as_stock(lambda query=query: (sorted(spark.sql(query).inputFiles()), rows(spark.sql(query))))

    def test_metadata_columns(self):
        path = written("SELECT id % 50 AS item FROM range(0, 240, 1, 24)", files=24)
        with settings({"spark.sql.files.openCostInBytes": "1"}):
            spark.read.parquet(path).select("*", "_metadata").createOrReplaceTempView("described")
            self.assert_as_stock("""SELECT _metadata.file_block_length, sum(_metadata.row_index) FROM described
                JOIN items USING (item) WHERE _metadata.file_name < 'part-00010' GROUP BY 1""")

    def test_a_table_is_read_under_the_settings_of_the_session_that_made_it(self):
        path = Path(folder()).absolute()
        for number in range(150):
            (path / f"{number}.json").write_text('{"at": "2030-06-01T12:00:00"}\n')
        other = spark.newSession()
        other.conf.set("spark.sql.session.timeZone", "America/Lima")
        other.read.json(str(path), "at timestamp").createOrReplaceGlobalTempView("abroad")
        self.assert_as_stock("SELECT count(*), min(unix_micros(at)) FROM global_temp.abroad")


class SlowFiles(Case):
    JOIN = "SELECT count(*) FROM one JOIN other USING (id)"

    def setUp(self):
        self.system = jvm.SlowFileSystem
        self.enterContext(settings({"spark.sql.sources.parallelPartitionDiscovery.threshold": "1000"}))
        for name in ("one", "other"):
            path = Path(folder()).absolute()
            for number in range(100):
                pyarrow.parquet.write_table(pyarrow.table({"id": [number]}), path / f"{number}.parquet")
            spark.read.schema("id bigint").parquet(f"slow://{path}").createOrReplaceTempView(name)
        self.system.reset(0)
        self.addCleanup(Path("gate").unlink, missing_ok=True)

    def blocked(self, job):
        """Starts a job, and waits until it is stuck in its files."""
        Path("gate").touch()
        thread = threading.Thread(target=job)
        thread.start()
        while self.system.waiting() == 0:
            time.sleep(0.01)
        return thread

    def test_a_few_rows_cost_no_read(self):
        final_plan(spark.sql("SELECT * FROM one LIMIT 5"))
        self.assertEqual(self.system.opened(), 0)

    def test_files_are_read_side_by_side_and_other_queries_do_not_wait(self):
        thread = self.blocked(lambda: final_plan(spark.sql(self.JOIN)))
        self.assertNotIn("Join", final_plan(spark.sql("SELECT count(*) FROM sales JOIN items USING (item)")))
        self.assertTrue(thread.is_alive())
        Path("gate").unlink()
        thread.join()
        self.assertGreater(self.system.mostAtOnce(), 16)
        self.assertLessEqual(self.system.opened(), 200)
        self.assertNotIn("Join", final_plan(spark.sql(self.JOIN)))

    def test_a_query_is_planned_without_the_files_that_never_answer(self):
        Path("gate").touch()
        for patience in ({"spark.plansmith.strict": "false"}, {"spark.plansmith.timeout": "4s"}):
            with settings(patience):
                self.assertIn("Join", final_plan(spark.sql(self.JOIN)))

    def test_a_cancelled_query_stops_reading(self):
        outcome = []

        def job():
            spark.sparkContext.setJobGroup("doomed", "")
            with self.assertRaisesRegex(Exception, "cancelled"):
                final_plan(spark.sql(self.JOIN))
            outcome.append("stopped")

        thread = self.blocked(job)
        spark.sparkContext._jsc.sc().cancelJobGroupAndFutureJobs("doomed")
        thread.join()
        self.assertEqual(outcome, ["stopped"])

    def test_a_change_is_noticed_where_files_have_no_versions(self):
        file = Path(folder(), "0.parquet").absolute()
        overwrite_quietly(file, item=[1, 2, 3, 4])
        spark.read.schema("item bigint").parquet(f"slow://{file.parent}").createOrReplaceTempView("wanted")
        frame = spark.sql("SELECT sum(item) FROM items JOIN wanted USING (item)")
        self.assertNotIn("Join", final_plan(frame))
        overwrite_quietly(file, item=[1, 3, 3, 4])
        self.assertEqual(rows(frame), [(11,)])


if __name__ == "__main__":
    view("items", "SELECT id AS item, id AS item_again, concat('n', id % 4) AS name FROM range(50)")
    view("some_items", "SELECT id AS item, concat('n', id % 4) AS name FROM range(40) WHERE id <> 20")
    view(
        "sales",
        """SELECT id, id % 50 AS item, int(id % 7) AS day, int(id % 5) AS units, if(id % 50 < 40, 2, 0) AS divisor
        FROM range(0, 200000, 1, 2)""",
        files=2,
    )
    unittest.main(argv=sys.argv, verbosity=2)
