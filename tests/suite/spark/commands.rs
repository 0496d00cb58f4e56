//! The commands that start Spark.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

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
    assert!(!saved.contains("hunter2") && !saved.contains("brand 1"));
    assert!(!sandbox.read("plans/a_merge.ron").contains("warehouse"), "only a write names its path");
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

#[test]
fn a_databases_password_reaches_no_plan_file_and_no_message() {
    let sandbox = Sandbox::new();
    let setup = "CREATE TABLE remote USING jdbc
        OPTIONS (url 'jdbc:derby:memory:shop;create=true;password=hunter2', dbtable 'SYS.SYSTABLES', password 'hunter2');
        CREATE TABLE copies (n INT) USING parquet OPTIONS (sfPrivateKey 'hunter2', plain 'hunter2');";
    sandbox.write("setup.sql", setup).write("copy.sql", "INSERT INTO copies SELECT count(*) FROM remote");
    sandbox.write("wrong.sql", "SET fs.s3a.secret.key=hunter2;\nSELECT nothing FROM remote");
    let refusal = sandbox.run("capture copy.sql wrong.sql --setup setup.sql --out .".split(' ')).is_refused();
    let saved = sandbox.read("copy.ron");
    assert!(saved.contains("JDBCRelation") && refusal.contains("UNRESOLVED_COLUMN"), "{saved}{refusal}");
    assert!(!saved.contains("hunter2") && !refusal.contains("hunter2"), "{saved}{refusal}");
}

#[test]
fn an_interrupted_run_ends_quietly_and_takes_spark_with_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.sql", "SELECT 1").write("b.sql", "SELECT max(hash(id)) FROM range(1000000000000)");
    let scratch = sandbox.path("scratch");
    std::fs::create_dir(&scratch).unwrap();
    let mut command = command_in(&sandbox.path(""));
    command.args(["run", "a.sql", "b.sql"]).args(&SMALL[2..]).env("TMPDIR", &scratch);
    let mut run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "== b =="));
    let spark_runs = || Run::of(Command::new("pgrep").arg("-f").arg(&scratch)).status == Some(0);
    assert!(spark_runs());

    // Ctrl-C would reach Spark too, and a background job ignores it. After this signal Spark has to notice alone.
    Run::of(Command::new("sh").args(["-c", &format!("kill {}", run.id())])).succeeds();
    assert_eq!(run.wait_with_output().unwrap().stderr, b"");
    let still_runs = |_| {
        std::thread::sleep(Duration::from_millis(100));
        spark_runs()
    };
    assert!(!(0..1200).all(still_runs));
    assert_eq!(scratch.read_dir().unwrap().count(), 0);
}

#[test]
fn two_processes_build_one_jar_in_a_private_cache() {
    let sandbox = Sandbox::new();
    let build = || {
        let mut command = command_in(&sandbox.path(""));
        Run::of(command.args(["spark", "jar"]).env("XDG_CACHE_HOME", sandbox.path("cache"))).succeeds()
    };
    let jars = std::thread::scope(|scope| [scope.spawn(build), scope.spawn(build)].map(|one| one.join().unwrap()));
    assert_eq!(jars[0], jars[1]);
    let jar = std::path::Path::new(jars[0].trim());
    let contents = zip::ZipArchive::new(std::fs::File::open(jar).unwrap()).unwrap();
    assert!(
        ["plansmith/Extension.class", "plansmith/bin/plansmith"]
            .iter()
            .all(|name| contents.index_for_name(name).is_some())
    );
    assert!(jar.ancestors().skip(1).take(2).all(|folder| folder.metadata().unwrap().permissions().mode() & 0o077 == 0));
}

#[test]
fn the_manuals_commands_work_as_written() {
    crate::manual::run_shell_examples(true);
}
