//! How much faster queries run under Plansmith's plans than under Spark's own, with planning included and rows checked.
//!
//! `cargo bench --bench speedup -- QUERIES --setup FILE.sql`

mod workload;

use std::cell::LazyCell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Parser;
use indexmap::IndexMap;
use itertools::Itertools;
use miette::{Result, ensure};
use plansmith::cli::options::RuleOptions;
use plansmith::dsl::RuleFiles;
use plansmith::dsl::{Rule, RuleKind};
use plansmith::query::Environment;
use plansmith::search::{Pick, Search, Selection};
use plansmith::source::{Source, write_atomically};
use plansmith::spark::race::{Contender, race};
use plansmith::spark::{Planner, Reply, Session};
use plansmith::sql_script::QueryScript;
use workload::{Queries, Workload};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PLANSMITH: &str = "Plansmith";
const WITHOUT: &str = "without ";
const CBO: [(&str, &str); 2] = [("spark.sql.cbo.enabled", "true"), ("spark.sql.cbo.joinReorder.enabled", "true")];

/// Queries that run before any is timed, so that the JVM has compiled Spark's own code.
const WARM_UP: usize = 6;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    workload: Workload,
    #[command(flatten)]
    rules: RuleOptions,
    /// Timed runs of each plan, after one to warm up
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// Leave out the columns for CBO and for hand-tuned settings
    #[arg(long)]
    quick: bool,
    /// Add a column for Plansmith with no statistics cached
    #[arg(long)]
    cold: bool,
    /// Add a column for Plansmith without each of these files of rewrites, or without each of all
    #[arg(long, num_args = 0.., require_equals = true, value_delimiter = ',', value_name = "NAME")]
    families: Option<Vec<String>>,
    /// Draw Plansmith's speed-up of each query
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
}

/// Stock Spark's seconds and a rival's, by rival and then by query.
type Results = IndexMap<String, IndexMap<String, (f64, f64)>>;

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    plansmith::with_deep_stack(|| arguments.run())
}

impl Arguments {
    fn run(&self) -> Result<()> {
        let (mut spark, queries) = self.workload.start()?;
        let mut rivals = vec![planned_by(PLANSMITH, self.rules.files()?)?];
        rivals.extend(self.cold.then(|| Contender { name: "Cold".into(), is_cold: true, ..rivals[0].clone() }));
        if let Some(names) = &self.families {
            let is_named = |rival: &Contender| names.is_empty() || names.iter().any(|name| rival.name.ends_with(name));
            rivals.extend(without_each_family(&self.rules.files()?)?.into_iter().filter(is_named));
        }
        rivals.extend((!self.quick).then(hand_tuned));
        for query in queries.values().take(WARM_UP) {
            race(&mut spark, query, &[Contender::spark(), rivals[0].clone()], 0)?;
        }
        let mut results = Results::new();
        let mut faults = self.race(&mut spark, &queries, rivals, &mut results)?;
        if !self.quick {
            // Last, so that no other column gains from the catalog's statistics.
            workload::analyze(&mut spark, queries.values())?;
            faults += self.race(&mut spark, &queries, vec![with_settings("CBO after ANALYZE", &CBO)], &mut results)?;
        }
        results.iter().for_each(|(rival, times)| summarize(rival, times));
        if let Some((path, times)) = self.chart.as_ref().zip(results.get(PLANSMITH)) {
            write_atomically(path, chart(times)?)?;
        }
        ensure!(faults == 0, "{faults} runs did not give stock Spark's rows");
        Ok(())
    }

    /// Prints a line for each query, and counts the runs that failed or gave other rows.
    fn race(
        &self,
        spark: &mut Session,
        queries: &Queries,
        rivals: Vec<Contender>,
        results: &mut Results,
    ) -> Result<usize> {
        let mut faults = 0;
        for (name, query) in queries {
            let (same, different) = sort_by_effect(spark, query, &rivals)?;
            let contenders = [vec![Contender::spark()], different].concat();
            let finishes = race(spark, query, &contenders, self.rounds)?;
            let stock = finishes[0].median().unwrap_or(f64::NAN);
            print!("{name:<12} Spark {stock:6.3} s");
            for (rival, finish) in contenders.iter().zip(&finishes).skip(1) {
                if let Some(fault) = &finish.fault {
                    faults += 1;
                    print!("   {}: {fault}", rival.name);
                } else if let Some(seconds) = finish.median() {
                    print!("   {} {seconds:6.3} s {:5.2}x", rival.name, stock / seconds);
                    results.entry(rival.name.clone()).or_default().insert(name.clone(), (stock, seconds));
                }
            }
            if let Some(times) = results.get(PLANSMITH).and_then(|times| times.get(name)).copied() {
                same.into_iter()
                    .for_each(|rival| _ = results.entry(rival.name).or_default().insert(name.clone(), times));
            }
            println!();
        }
        Ok(faults)
    }
}

/// The rivals that lack a family of rules and still take Plansmith's plan, which need no run, and the others.
fn sort_by_effect(
    spark: &mut Session,
    query: &QueryScript,
    rivals: &[Contender],
) -> Result<(Vec<Contender>, Vec<Contender>)> {
    let file = spark.capture(query)?;
    let plan = |rival: &Contender| {
        let query = Environment::new(rival.planner.as_ref()?.rules.clone()).bind("query", &file, None).ok()?;
        let cx = query.context();
        Some(cx.canonical.of(&Search::new(&cx, &query.plan).pick(Pick::Cheapest).ok()?.executed))
    };
    let whole = LazyCell::new(|| plan(&rivals[0]));
    Ok(rivals.iter().cloned().partition(|rival| rival.name.starts_with(WITHOUT) && plan(rival) == *whole))
}

fn planned_by(name: &str, files: RuleFiles) -> Result<Contender> {
    let rules = Arc::new(files.without_optimizer().load()?);
    Ok(Contender::new(name, Some(Planner::new(rules, Selection::Pick(Pick::Cheapest), Reply::Replay))))
}

fn without_each_family(files: &RuleFiles) -> Result<Vec<Contender>> {
    let rules = files.clone().without_optimizer().load()?;
    let rewrites = rules.active().filter(|rule| rule.kind == RuleKind::Rewrite);
    let families = rewrites.chunk_by(|rule| Path::new(rule.span.source.name.as_str()).file_stem().unwrap_or_default());
    let without = |(family, rules): (&OsStr, itertools::Group<_, _, _>)| {
        let disabling = format!("disable {}", rules.map(|rule: &Rule| &rule.name).join(", "));
        planned_by(
            &format!("{WITHOUT}{}", family.display()),
            files.clone().with_source(Source::new("family", &disabling)),
        )
    };
    families.into_iter().map(without).collect()
}

fn with_settings(name: &str, settings: &[(&str, &str)]) -> Contender {
    let settings = settings.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect();
    Contender { settings, ..Contender::new(name, None) }
}

/// What an engineer would set for data that fits one machine.
fn hand_tuned() -> Contender {
    let cores = std::thread::available_parallelism().map_or(1, usize::from).to_string();
    let settings = [("spark.sql.shuffle.partitions", &*cores), ("spark.sql.join.preferSortMergeJoin", "false")];
    with_settings("Hand-tuned", &settings)
}

fn summarize(rival: &str, times: &IndexMap<String, (f64, f64)>) {
    let geometric_mean = |wanted: &dyn Fn(&str) -> bool| {
        let logs =
            times.iter().filter(|(name, _)| wanted(name)).map(|(_, (stock, own))| (stock / own).ln()).collect_vec();
        (logs.iter().sum::<f64>() / logs.len() as f64).exp()
    };
    let is_odd = |name: &str| name.chars().rfind(char::is_ascii_digit).is_some_and(|digit| digit as u8 % 2 == 1);
    let (stock, own) = times.values().fold((0.0, 0.0), |(a, b), (stock, own)| (a + stock, b + own));
    let slower = times.iter().filter(|(_, (stock, own))| stock / own < 0.9).map(|(name, _)| name).join(", ");
    println!("\n{rival}: {:.2}x by geometric mean, {:.2}x by total time", geometric_mean(&|_| true), stock / own);
    if times.keys().any(|name| is_odd(name)) {
        let (odd, rest) = (geometric_mean(&is_odd), geometric_mean(&|name| !is_odd(name)));
        println!("Odd-numbered queries: {odd:.2}x; the rest: {rest:.2}x");
    }
    println!("Below 0.9x: {}", if slower.is_empty() { "none" } else { &slower });
}

fn chart(times: &IndexMap<String, (f64, f64)>) -> Result<String> {
    let ratios = times.iter().map(|(name, (stock, own))| (name, stock / own)).sorted_by(|a, b| b.1.total_cmp(&a.1));
    let bars = ratios.map(|(name, ratio)| (name.clone(), format!("{ratio:.1}"), ratio.log2())).collect_vec();
    let mut templates = minijinja::Environment::new();
    templates.set_auto_escape_callback(|_| minijinja::AutoEscape::Html);
    let drawn = templates.render_str(include_str!("speedup.svg.jinja"), minijinja::context! { bars });
    miette::IntoDiagnostic::into_diagnostic(drawn)
}
