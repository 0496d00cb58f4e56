//! The commands that start Spark.

use crate::support::{Run, Sandbox, command_in};

const BY_BRAND: &str =
    "SELECT brand, sum(amount / 7) AS total FROM sales JOIN items USING (item) GROUP BY 1 ORDER BY 1";

/// Small shuffles, and a JVM that is quick to start.
const SMALL: [&str; 8] = [
    "--setup",
    "shop.setup.sql",
    "--master",
    "local[2]",
    "--conf",
    "spark.sql.shuffle.partitions=4",
    "--conf",
    "spark.driver.extraJavaOptions=-XX:TieredStopAtLevel=1",
];

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("tests/spark/shop.setup.sql", "shop.setup.sql").write("queries/by_brand.sql", BY_BRAND);
    sandbox
}

fn on_spark(sandbox: &Sandbox, arguments: &str) -> Run {
    sandbox.run(arguments.split(' ').chain(SMALL))
}

#[test]
fn capture_saves_plans_without_running_them_or_keeping_secrets() {
    let sandbox = shop();
    let settings = "SET spark.sql.autoBroadcastJoinThreshold=-1; SET fs.s3a.secret.key=hunter2;";
    sandbox.write("queries/a_merge.sql", format!("{settings} {BY_BRAND}"));
    sandbox.write("queries/c_create.sql", "CREATE TABLE t USING parquet LOCATION 'made' AS SELECT * FROM items");
    sandbox.write("queries/d_insert.sql", "INSERT INTO items SELECT item, string(raise_error('ran')) FROM items");
    sandbox.write("queries/e_wrong.sql", "-- The table was never made.\nSELECT * FROM t");
    let refusal = on_spark(&sandbox, "capture queries --out plans").is_refused();
    assert!(refusal.contains("e_wrong.sql:2:1") && refusal.contains("TABLE_OR_VIEW_NOT_FOUND"), "{refusal}");

    let explain = |name| sandbox.run(["explain", name, "--pick", "first", "--format", "spark"]).succeeds();
    assert!(explain("plans/a_merge.ron").contains("SortMergeJoin"));
    assert!(explain("plans/by_brand.ron").contains("BroadcastHashJoin"), "a SET holds for its own query alone");
    assert!(explain("plans/c_create.ron").contains("FileScan"));
    assert!(explain("plans/d_insert.ron").contains("InsertIntoHadoopFsRelationCommand"));
    let saved = sandbox.read("plans/a_merge.ron") + &sandbox.read("plans/d_insert.ron");
    assert!(["hunter2", "brand 1", "warehouse"].iter().all(|private| !saved.contains(private)));
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 3, "Spark leaves nothing behind");
}

#[test]
fn a_missing_spark_or_java_is_named_with_what_to_install() {
    let sandbox = shop();
    sandbox.write("new/jars/spark-core_2.13-4.3.0.jar", "").write("old/jars/spark-core_2.12-3.5.1.jar", "");
    let refusal = |home| {
        let mut command = command_in(&sandbox.path(""));
        command.env("PATH", "").env_remove("JAVA_HOME").env("SPARK_HOME", home);
        Run::of(command.args(["capture", "queries", "--out", "plans"])).is_refused()
    };
    insta::assert_snapshot!(["", "queries", "old", "new"].map(refusal).join(""));
}

#[test]
fn run_shows_rows_and_estimates_beside_real_counts() {
    let output = on_spark(&shop(), "run queries/by_brand.sql --rows 2").succeeds();
    assert!(output.contains("| brand 1 |") && output.contains("4 rows, the first 2 shown"), "{output}");
    let scan = output.lines().find(|line| line.contains("Filter isnotnull(item") && line.contains("8,000")).unwrap();
    assert_eq!(scan.matches("8,000").count(), 2, "{output}");
}

#[test]
fn comparing_plans_finds_a_wrong_rule_and_refuses_a_write() {
    let sandbox = shop();
    sandbox.write(
        "wrong.rules",
        "strategy Wrong { rule drop { Filter(child: child @ Aggregate()) force always => later(child) } }",
    );
    sandbox.write("queries/having.sql", "SELECT item FROM sales GROUP BY item HAVING count(*) > 1000");
    insta::assert_snapshot!(on_spark(&sandbox, "rules verify queries --rules wrong.rules").fails());

    sandbox.write("write.sql", "INSERT INTO items SELECT * FROM items");
    let run = on_spark(&sandbox, "run queries/by_brand.sql write.sql --compare --rounds 1");
    assert!(run.stdout.lines().any(|line| line.starts_with("Spark") && line.contains("1.00x")), "{}", run.stdout);
    assert!(run.is_refused().contains("would run this command several times"));
}
