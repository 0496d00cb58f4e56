//! How fast plans are found, beside warm Spark in the same run.
//!
//! `cargo bench --bench planning -- QUERIES --setup FILE.sql`

mod workload;

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::Instant;

use clap::Parser;
use itertools::Itertools;
use miette::{IntoDiagnostic, Result, ensure};
use plansmith::dsl::RuleFiles;
use plansmith::explain::words::{columns, seconds};
use plansmith::query::{Environment, Query};
use plansmith::search::{Pick, Search};
use plansmith::source::write_atomically;
use plansmith::spark::{PlanningTime, Session};
use workload::{Queries, Workload};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Spark's passes over the queries before any is timed.
const WARM_UP: usize = 5;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    workload: Workload,
    /// Timed passes. Each figure is their median
    #[arg(long, default_value_t = 5)]
    rounds: usize,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    plansmith::with_deep_stack(|| arguments.run())
}

impl Arguments {
    fn run(&self) -> Result<()> {
        let (mut spark, scripts) = self.workload.start()?;
        let folder = tempfile::tempdir().into_diagnostic()?;
        let captures = scripts.keys().map(|name| folder.path().join(format!("{name}.ron"))).collect_vec();
        for (script, path) in scripts.values().zip(&captures) {
            write_atomically(path, spark.capture(script)?.to_ron()?)?;
        }
        let passes: Vec<PlanningTime> =
            (0..WARM_UP + self.rounds).map(|_| time_spark(&mut spark, &scripts)).try_collect()?;
        let physical = median(passes[WARM_UP..].iter().map(|pass| pass.physical));
        let from_text = median(passes[WARM_UP..].iter().map(|pass| pass.logical + pass.physical));
        drop(spark);

        let environment = Environment::new(RuleFiles::built_in().without_optimizer().load()?);
        let queries: Vec<Query> = captures.iter().map(|path| environment.open(path)).try_collect()?;
        let mut rows = vec![["", "Plansmith", "Spark", "Ratio"].map(str::to_owned)];
        let mut compare = |what: String, ours: f64, sparks: f64| {
            rows.push([what, seconds(ours), seconds(sparks), format!("{:.1}x", sparks / ours)]);
        };
        let mut slowest = (0.0, String::new());
        for pick in [Pick::First, Pick::Cheapest] {
            let times: Vec<f64> = queries.iter().map(|query| self.time(|| plan(query, pick))).try_collect()?;
            compare(format!("{pick}, plans in memory, one thread"), times.iter().sum(), physical);
            compare(format!("{pick}, one cold process"), self.time(|| explain(&captures, pick, &[]))?, physical);
            slowest =
                times.into_iter().zip(scripts.keys().cloned()).fold(slowest, |a, b| if b.0 > a.0 { b } else { a });
        }
        let texts = scripts.values().map(|script| script.statement.source.name.as_str()).collect_vec();
        let catalog =
            self.workload.session.setup.iter().flat_map(|setup| ["--catalog".into(), setup.into()]).collect_vec();
        compare(
            "first, one cold process, from SQL text".into(),
            self.time(|| explain(&texts, Pick::First, &catalog))?,
            from_text,
        );
        println!(
            "{}\n{} queries. The slowest is {}, at {}.",
            columns(rows),
            queries.len(),
            slowest.1,
            seconds(slowest.0)
        );
        Ok(())
    }

    fn time(&self, work: impl Fn() -> Result<()>) -> Result<f64> {
        let once = |_| {
            let start = Instant::now();
            work().map(|()| start.elapsed().as_secs_f64())
        };
        Ok(median((0..self.rounds).map(once).collect::<Result<Vec<_>>>()?))
    }
}

fn time_spark(spark: &mut Session, scripts: &Queries) -> Result<PlanningTime> {
    let times: Vec<PlanningTime> = scripts.values().map(|script| spark.time_planning(script)).try_collect()?;
    Ok(PlanningTime {
        logical: times.iter().map(|time| time.logical).sum(),
        physical: times.iter().map(|time| time.physical).sum(),
    })
}

/// A fresh context, so that nothing is remembered from the last round.
fn plan(query: &Query, pick: Pick) -> Result<()> {
    let cx = query.context();
    std::hint::black_box(Search::new(&cx, &query.plan).pick(pick)?);
    Ok(())
}

fn explain(files: &[impl AsRef<std::ffi::OsStr>], pick: Pick, flags: &[OsString]) -> Result<()> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plansmith"));
    command.args(["explain", "--format", "spark", "--pick", &pick.to_string()]).args(flags).args(files);
    ensure!(command.stdout(Stdio::null()).status().into_diagnostic()?.success(), "a query was not planned");
    Ok(())
}

fn median(times: impl IntoIterator<Item = f64>) -> f64 {
    let times = times.into_iter().sorted_by(f64::total_cmp).collect_vec();
    times.get(times.len() / 2).copied().unwrap_or(f64::NAN)
}
