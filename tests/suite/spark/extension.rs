//! The jar, loaded by Spark's own launchers.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use plansmith::spark::Installation;

use crate::support::{Run, Sandbox, plansmith, repository};

const LOG_SETTINGS: &str = "\
rootLogger.level = off
rootLogger.appenderRef.file.ref = file
logger.plansmith.name = plansmith
logger.plansmith.level = warn
appender.file.type = File
appender.file.name = file
appender.file.fileName = plansmith.log
appender.file.layout.type = PatternLayout
appender.file.layout.pattern = %m%n
";

const MERGE_JOINS: &str = "strategy Mine { rule merge {
    EquiJoin(left, right, type, keys, residual, exists)
    force always
    => SortMergeJoin(later(left), later(right), type, keys, residual, exists)
} }";

const JOIN: &str = "SELECT count(*) FROM range(10) a JOIN range(5) b ON a.id = b.id";

/// A launcher with the extension's two lines of configuration, and `more_jars`.
fn launcher(sandbox: &Sandbox, script: &str, more_jars: &str) -> Command {
    sandbox.write("log4j2.properties", LOG_SETTINGS);
    let jars = plansmith(["spark", "jar"]).succeeds().trim().to_owned() + more_jars;
    let mut command = Installation::find().unwrap().script(script);
    command.current_dir(sandbox.path("")).args(["--jars", &jars, "--conf", "spark.sql.extensions=plansmith.Extension"]);
    command.args(["--driver-java-options", "-XX:TieredStopAtLevel=1 -Dlog4j2.configurationFile=log4j2.properties"]);
    for setting in ["plansmith.strict=true", "plansmith.timeout=120s", "ui.enabled=false", "driver.host=127.0.0.1"] {
        command.args(["--conf", &format!("spark.{setting}")]);
    }
    command
}

/// Compiles a file of the repository as the manual says to, with the extension's classes in reach.
pub fn compile(sandbox: &Sandbox, source: &str, jar: &str) {
    let spark = Installation::find().unwrap();
    let class_path = std::env::join_paths([spark.class_path(), spark.classes_jar().unwrap()]).unwrap();
    let mut scalac = Command::new(&spark.java);
    scalac.arg("-cp").arg(class_path).args(["scala.tools.nsc.Main", "-usejavacp", "-Werror", "-d"]);
    Run::of(scalac.arg(sandbox.path(jar)).arg(repository(source))).succeeds();
}

fn compile_example(sandbox: &Sandbox) {
    compile(sandbox, "examples/user-operator/SortedDistinctExec.scala", "example.jar");
}

#[test]
fn a_pyspark_job_runs_the_chosen_plans_and_survives_a_broken_planner() {
    let sandbox = Sandbox::new();
    compile_example(&sandbox);
    let binary = env!("CARGO_BIN_EXE_plansmith");
    sandbox.write("planner", format!("#!/bin/sh\n[ -e impostor ] && . ./impostor\nexec '{binary}' \"$@\"\n"));
    std::fs::set_permissions(sandbox.path("planner"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut submit = launcher(&sandbox, "spark-submit", ",example.jar");
    submit.args(["--master", "local[2]", "--conf", "spark.plansmith.binary=./planner"]);
    submit.args(["--conf", "spark.sql.shuffle.partitions=8", "--conf", "spark.plansmith.pick=first"]);
    Run::of(submit.arg(repository("tests/spark/extension.py")).arg(repository("examples/user-operator"))).succeeds();
}

#[test]
fn a_pyspark_job_sees_what_it_would_under_stock_spark() {
    let sandbox = Sandbox::new();
    compile(&sandbox, "tests/spark/SlowFileSystem.scala", "slow.jar");
    let mut submit = launcher(&sandbox, "spark-submit", ",slow.jar");
    submit.args(["--master", "local[2]", "--conf", "spark.hadoop.fs.slow.impl=SlowFileSystem"]);
    submit.args(["--driver-class-path", "slow.jar"]).arg(repository("tests/spark/as_stock.py"));
    Run::of(submit.args(std::env::var("PLANSMITH_CASES"))).succeeds();
}

#[test]
fn a_cluster_that_may_grow_keeps_sparks_task_counts() {
    let sandbox = Sandbox::new();
    let mut shell = launcher(&sandbox, "spark-sql", "");
    shell.args(["--master", "local-cluster[1,1,1024]", "--conf", "spark.sql.catalogImplementation=in-memory"]);
    shell.args(["--conf", "spark.dynamicAllocation.enabled=true", "--conf", "spark.plansmith.captureDir=."]);
    let plan = Run::of(shell.args(["-e", "EXPLAIN SELECT id % 9, count(*) FROM range(99999) GROUP BY 1"])).succeeds();
    assert!(plan.contains(", 200), ENSURE_REQUIREMENTS"), "{plan}");
    assert!(sandbox.read("query-0001.ron").contains(r#""spark.executor.memory": "1024m""#));
}

fn explain_in_spark_sql(sandbox: &Sandbox, arguments: &[&str]) -> String {
    sandbox.write("merge.rules", MERGE_JOINS);
    let mut shell = launcher(sandbox, "spark-sql", "");
    shell.args(["--master", "local[1]", "--conf", "spark.sql.catalogImplementation=in-memory"]).args(arguments);
    Run::of(shell.args(["-e", &format!("SET spark.plansmith.rules=merge.rules; EXPLAIN {JOIN}")])).succeeds()
}

#[test]
fn spark_sql_needs_only_the_jar() {
    assert!(explain_in_spark_sql(&Sandbox::new(), &[]).contains("SortMergeJoin"));
}

#[test]
fn an_unsupported_spark_plans_for_itself() {
    let sandbox = Sandbox::new();
    sandbox.write("future/spark-version-info.properties", "version=9.0.0\n");
    assert!(explain_in_spark_sql(&sandbox, &["--driver-class-path", "future"]).contains("BroadcastHashJoin"));
    let logged = "Plansmith: Spark 9.0.0 is not supported, so Spark plans every query itself\n";
    assert_eq!(sandbox.read("plansmith.log"), logged);
}

/// A master or a worker, which ends with the test.
struct Daemon(Child);

impl Daemon {
    fn start(sandbox: &Sandbox, class: &str, arguments: &[&str]) -> Self {
        let mut command = Installation::find().unwrap().script("spark-class");
        command.current_dir(sandbox.path("")).env("SPARK_LOCAL_IP", "127.0.0.1");
        command.env("SPARK_DAEMON_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false");
        command.arg(format!("org.apache.spark.deploy.{class}")).args(["--host", "127.0.0.1", "--webui-port", "0"]);
        Self(command.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // A worker that is asked to stop takes its executors with it; one that is killed does not.
        Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn a_standalone_cluster_with_two_executors_runs_the_chosen_plan() {
    let sandbox = Sandbox::new();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let url = format!("spark://127.0.0.1:{port}");
    let _master = Daemon::start(&sandbox, "master.Master", &["--port", &port]);
    compile_example(&sandbox);
    let _worker = Daemon::start(&sandbox, "worker.Worker", &["--cores", "2", "--memory", "2g", "-d", "work", &url]);
    sandbox
        .write("merge.rules", MERGE_JOINS)
        .write("q.sql", format!("SELECT DISTINCT * FROM ({JOIN} GROUP BY a.id % 2)"));
    let mut arguments = vec!["run", "q.sql", "--master", &url, "--rules", "merge.rules"];
    let example = repository("examples/user-operator");
    arguments.extend(["--rules", example.to_str().unwrap()]);
    let settings = [
        "spark.jars=example.jar",
        "spark.driver.host=127.0.0.1",
        "spark.executor.cores=1",
        "spark.cores.max=2",
        "spark.scheduler.minRegisteredResourcesRatio=1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime=120s",
        "spark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1",
    ];
    arguments.extend(settings.into_iter().flat_map(|setting| ["--conf", setting]));
    let output = sandbox.run(arguments).succeeds();
    assert!(["| 2 ", "| 3 ", "SortMergeJoin", "SortedDistinct"].iter().all(|part| output.contains(part)), "{output}");
    let application = sandbox.path("work").read_dir().unwrap().next().unwrap().unwrap();
    assert_eq!(application.path().read_dir().unwrap().count(), 2, "a folder for each executor");
}
