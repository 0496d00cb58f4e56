//! A Spark application that this process starts, commands and outlives.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::process::Child;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::gathering::{self, Effort};
use super::wire::{Action, Answer, Incoming, Outgoing, Wire};
use super::{Execution, Installation, Planner};
use crate::plan::file::PlanFile;
use crate::source::{Problem, Source, Span};
use crate::sql_script::{QueryScript, statements};
use crate::tables::catalog::Catalog;

const LOG_SETTINGS: &str = "\
rootLogger.level = warn
rootLogger.appenderRef.log.ref = log
appender.log.type = Console
appender.log.name = log
appender.log.target = SYSTEM_ERR
";

/// How to start Spark.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    /// Spark settings, which override the session's defaults.
    pub settings: Vec<(String, String)>,
    /// Whether queries will be run, not only planned. Otherwise the JVM is tuned to start quickly.
    pub runs_queries: bool,
}

/// Its warehouse, metastore and log are thrown away with it.
pub struct Session {
    wire: Wire,
    process: Process,
}

/// What Spark makes of one logical node.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct NodeCount {
    pub operator: String,
    pub size: f64,
    pub rows: Option<f64>,
    pub real_rows: Option<f64>,
}

/// The seconds that Spark takes to plan a query.
#[derive(Debug, serde::Deserialize)]
pub struct PlanningTime {
    /// From the text to the optimized logical plan.
    pub logical: f64,
    /// From there to the executed plan.
    pub physical: f64,
}

struct Process {
    child: Child,
    log: File,
    _folder: TempDir,
}

impl Session {
    pub fn start(launch: &Launch) -> Result<Self, Problem> {
        let spark = Installation::find()?;
        let classes = spark.classes_jar()?;
        let start = || -> io::Result<Self> {
            let folder = tempfile::Builder::new().prefix("plansmith-").tempdir()?;
            fs::write(folder.path().join("log4j2.properties"), LOG_SETTINGS)?;
            let mut submit = spark.script("spark-submit");
            for (key, value) in default_settings(launch, &folder).iter().chain(&launch.settings) {
                submit.arg("--conf").arg(format!("{key}={value}"));
            }
            submit.args(["--class", "plansmith.Driver"]).arg(classes).arg(folder.path());
            let (from_spark, spark_output) = io::pipe()?;
            let (spark_input, to_spark) = io::pipe()?;
            let wire = Wire::open(from_spark, to_spark)?;
            let log = tempfile::tempfile()?;
            let child = submit.stdin(spark_input).stdout(spark_output).stderr(log.try_clone()?).spawn()?;
            Ok(Self { wire, process: Process { child, log, _folder: folder } })
        };
        start().map_err(|error| Problem::new(format!("cannot start Spark: {error}")))
    }

    /// Runs every statement of a set-up script, which may hold credentials.
    pub fn execute(&mut self, script: &Source) -> Result<(), Problem> {
        let mut execute = |statement| self.command(Action::Execute, statement, &[], |_| Answer::Keep);
        statements(script)?.iter().try_for_each(&mut execute).map_err(Problem::unquoted)
    }

    /// The query's optimized logical plan. The query does not run.
    pub fn capture(&mut self, query: &QueryScript) -> Result<PlanFile, Problem> {
        self.capture_with(&query.statement, &query.pairs().collect_vec())
    }

    pub fn capture_with(&mut self, statement: &Span, settings: &[(String, String)]) -> Result<PlanFile, Problem> {
        let mut captured = None;
        let keep = |file| {
            captured = Some(file);
            Answer::Keep
        };
        self.command::<()>(Action::Capture, statement, settings, keep)?;
        captured.ok_or_else(|| Problem::at(statement, "Spark sent no plan"))
    }

    /// The text of Spark's own `executedPlan`. The statement does not run.
    pub fn explain(&mut self, statement: &Span, settings: &[(String, String)]) -> Result<String, Problem> {
        self.command(Action::Explain, statement, settings, |_| Answer::Keep)
    }

    /// The names and columns of the tables and views in the databases that match a pattern, as for `SHOW DATABASES`.
    pub fn tables(&mut self, pattern: &str) -> Result<Catalog, Problem> {
        let pattern = Source::new("the pattern of databases", pattern);
        self.command(Action::Tables, &pattern.span(0..pattern.text.len()), &[], |_| Answer::Keep)
    }

    pub fn time_planning(&mut self, query: &QueryScript) -> Result<PlanningTime, Problem> {
        self.command(Action::Time, &query.statement, &query.pairs().collect_vec(), |_| Answer::Keep)
    }

    /// Refuses a statement that is not safe to run more than once.
    pub fn require_read_only(&mut self, query: &QueryScript) -> Result<(), Problem> {
        match self.command(Action::IsCommand, &query.statement, &query.pairs().collect_vec(), |_| Answer::Keep)? {
            true => Err(Problem::at(&query.statement, "comparing plans would run this command several times")
                .help("compare the query inside it")),
            false => Ok(()),
        }
    }

    /// Runs a query as `planner` chooses, or else as Spark does. The query's own settings override `settings`.
    pub fn run(
        &mut self,
        query: &QueryScript,
        settings: &[(String, String)],
        planner: Option<&Planner>,
    ) -> Result<Execution, Problem> {
        let mode = ("spark.plansmith.mode".into(), if planner.is_some() { "on" } else { "off" }.into());
        let settings = settings.iter().cloned().chain(query.pairs()).chain([mode]).collect_vec();
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} tasks, {elapsed}").expect("a valid template");
        self.wire.progress = ProgressBar::new(0).with_style(style);
        let (mut planning, mut noted) = (Duration::ZERO, None);
        let answer = |file| {
            let start = Instant::now();
            let answer = planner.map_or(Answer::Keep, |planner| planner.answer(&file));
            planning += start.elapsed();
            if let Answer::Noted(note, _) = &answer {
                noted = Some(note.clone());
            }
            answer
        };
        let execution = self.command(Action::Run, &query.statement, &settings, answer);
        std::mem::replace(&mut self.wire.progress, ProgressBar::hidden()).finish_and_clear();
        let execution: Execution = execution?;
        Ok(Execution { planning_seconds: planning.as_secs_f64(), surprise: noted.or(execution.surprise), ..execution })
    }

    /// Each node of the query's optimized plan, parents first. With `run`, and AQE off, they have their real rows.
    pub fn node_counts(&mut self, query: &QueryScript, run: bool) -> Result<Vec<NodeCount>, Problem> {
        let action = if run { Action::Count } else { Action::Estimate };
        self.command(action, &query.statement, &query.pairs().collect_vec(), |_| Answer::Keep)
    }

    /// The partitions of the query's result. For a query that only scans, they are the scan's tasks.
    pub fn partitions(&mut self, query: &QueryScript) -> Result<usize, Problem> {
        self.command(Action::Partitions, &query.statement, &query.pairs().collect_vec(), |_| Answer::Keep)
    }

    /// Has the driver act on a statement, while `plan` answers each query that Spark sends.
    fn command<T: DeserializeOwned>(
        &mut self,
        action: Action,
        statement: &Span,
        settings: &[(String, String)],
        mut plan: impl FnMut(PlanFile) -> Answer,
    ) -> Result<T, Problem> {
        let wire = &mut self.wire;
        let mut converse = || {
            wire.send(&Outgoing::Command { action, sql: statement.text(), settings })?;
            loop {
                match wire.receive()? {
                    Incoming::Query(request) => {
                        let answer = gathering::complete(wire, *request, Effort::Whole)
                            .map_or_else(|problem| Answer::Failed(problem.message), &mut plan);
                        wire.send(&Outgoing::Answer(&answer))?;
                    }
                    Incoming::Done(result) => return Ok(Ok(serde_json::from_value(result)?)),
                    Incoming::Failed(message) => return Ok(Err(message)),
                    _ => return Err(io::Error::from(io::ErrorKind::InvalidData)),
                }
            }
        };
        let outcome = converse().map_err(|error| self.process.lost(&error))?;
        outcome.map_err(|message| {
            let summary = message.lines().next().unwrap_or_default();
            Problem::at(statement, format!("Spark says: {summary}"))
        })
    }
}

fn default_settings(launch: &Launch, folder: &TempDir) -> Vec<(String, String)> {
    let folder = folder.path().display();
    let tuning = if launch.runs_queries { "" } else { "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC" };
    let java_options = format!(
        "{tuning} -Xss16m \"-Dlog4j2.configurationFile={folder}/log4j2.properties\" \"-Djava.io.tmpdir={folder}\" \
         \"-Dderby.stream.error.file={folder}/derby.log\""
    );
    let mut defaults = vec![
        ("spark.app.name", "plansmith".to_owned()),
        ("spark.plansmith.mode", "off".to_owned()),
        ("spark.plansmith.strict", "true".to_owned()),
        ("spark.ui.enabled", "false".to_owned()),
        ("spark.ui.showConsoleProgress", "false".to_owned()),
        ("spark.driver.defaultJavaOptions", java_options),
        ("spark.sql.warehouse.dir", format!("{folder}/warehouse")),
        ("spark.hadoop.hive.exec.scratchdir", format!("{folder}/hive")),
        ("spark.hadoop.javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true".to_owned()),
    ];
    if launch.settings.iter().all(|(key, value)| key != "spark.master" || value.starts_with("local")) {
        defaults.extend([("spark.master", "local[*]".to_owned()), ("spark.driver.host", "127.0.0.1".to_owned())]);
    }
    defaults.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

impl Process {
    /// Explains a broken conversation by the last error in Spark's log.
    fn lost(&self, error: &io::Error) -> Problem {
        if error.kind() == io::ErrorKind::InvalidData {
            return Problem::new(format!("cannot understand Spark: {error}"));
        }
        let log = (&self.log).rewind().and_then(|()| io::read_to_string(&self.log)).unwrap_or_default();
        let unindented = || log.lines().rev().filter(|line| !line.starts_with(char::is_whitespace));
        let cause = unindented().find(|line| line.contains("Exception") || line.contains("Error"));
        Problem::new(format!("Spark stopped: {}", cause.or_else(|| unindented().next()).unwrap_or("it left no log")))
    }
}

/// The wire has closed by now, which tells the driver to stop.
impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
