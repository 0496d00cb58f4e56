//! How near the estimates come to real row counts at joins and aggregates, beside Spark's CBO after `ANALYZE`.
//!
//! `cargo bench --bench accuracy -- QUERIES --setup FILE.sql --keep DIR`

#[allow(dead_code, reason = "this benchmark starts Spark only if it must")]
mod workload;

use std::path::{Path, PathBuf};

use clap::Parser;
use itertools::Itertools;
use miette::{IntoDiagnostic, Result};
use plansmith::dsl::RuleFiles;
use plansmith::plan::Op;
use plansmith::query::Environment;
use plansmith::source::{Source, write_atomically};
use plansmith::spark::{Launch, NodeCount, Session};
use plansmith::sql_script::QueryScript;

/// So that metrics count each logical row once: with more than one partition, a sort runs its input twice.
const SETTINGS: [(&str, &str); 4] = [
    ("spark.sql.adaptive.enabled", "false"),
    ("spark.sql.optimizer.dynamicPartitionPruning.enabled", "false"),
    ("spark.sql.optimizer.runtime.bloomFilter.enabled", "false"),
    ("spark.sql.shuffle.partitions", "1"),
];

#[derive(Parser)]
struct Arguments {
    /// A folder of .sql queries
    queries: PathBuf,
    /// The statements that make the tables
    #[arg(long)]
    setup: PathBuf,
    /// Where captures and counts are kept. Spark is asked only for the files that are missing
    #[arg(long)]
    keep: PathBuf,
    #[arg(long, default_value = "local[*]")]
    master: String,
    /// Print each join and aggregate
    #[arg(long)]
    nodes: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let entries = arguments.queries.read_dir().into_diagnostic()?.flatten().map(|entry| entry.path());
    let queries = entries.filter(|path| path.extension().is_some_and(|end| end == "sql")).sorted().collect_vec();
    plansmith::with_deep_stack(|| {
        arguments.record(&queries)?;
        arguments.report(&queries)
    })
}

impl Arguments {
    fn kept(&self, query: &Path, ending: &str) -> PathBuf {
        self.keep.join(query.file_name().unwrap_or_default()).with_extension(ending)
    }

    fn record(&self, queries: &[PathBuf]) -> Result<()> {
        let lacking = |ending| queries.iter().filter(move |query| !self.kept(query, ending).exists());
        if ["ron", "real.json", "cbo.json"].into_iter().flat_map(lacking).next().is_none() {
            return Ok(());
        }
        let settings = SETTINGS.into_iter().chain([("spark.master", &*self.master), ("spark.driver.memory", "3g")]);
        let settings = settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        let mut spark = Session::start(&Launch { settings, runs_queries: true })?;
        spark.execute(&Source::read(&self.setup)?)?;
        for query in lacking("ron") {
            write_atomically(&self.kept(query, "ron"), spark.capture(&QueryScript::read(query)?)?.to_ron()?)?;
        }
        let count = |spark: &mut Session, query: &Path, ending: &str, run: bool| -> Result<()> {
            let counts = spark.node_counts(&QueryScript::read(query)?, run)?;
            Ok(write_atomically(&self.kept(query, ending), serde_json::to_string(&counts).into_diagnostic()?)?)
        };
        lacking("real.json").try_for_each(|query| count(&mut spark, query, "real.json", true))?;

        spark.execute(&Source::new("settings", "SET spark.sql.cbo.enabled=true"))?;
        let scripts: Vec<_> = lacking("cbo.json").map(|query| QueryScript::read(query)).try_collect()?;
        workload::analyze(&mut spark, &scripts)?;
        for (query, script) in lacking("cbo.json").zip(scripts) {
            write_atomically(&self.kept(query, "cbo.ron"), spark.capture(&script)?.to_ron()?)?;
            count(&mut spark, query, "cbo.json", false)?;
        }
        Ok(())
    }

    fn counts(&self, query: &Path, ending: &str) -> Result<Vec<NodeCount>> {
        serde_json::from_str(&Source::read(&self.kept(query, ending))?.text).into_diagnostic()
    }

    fn report(&self, queries: &[PathBuf]) -> Result<()> {
        let environment = Environment::new(RuleFiles::built_in().without_optimizer().load()?);
        let (mut ours, mut sparks, mut broken_bounds) = (Vec::new(), Vec::new(), 0);
        let (mut nodes, mut alike) = (0, 0);
        for path in queries {
            let (real, cbo) = (self.counts(path, "real.json")?, self.counts(path, "cbo.json")?);
            for (ending, counts) in [("ron", &real), ("cbo.ron", &cbo)] {
                let query = environment.open(&self.kept(path, ending))?;
                let cx = query.context();
                for (node, count) in query.plan.walk().zip(counts) {
                    let agrees = (cx.facts.spark.size(node) - count.size).abs() <= count.size * 1e-12;
                    (nodes, alike) = (nodes + 1, alike + usize::from(agrees));
                    if self.nodes && !agrees {
                        println!(
                            "{} {} has size {}, not {}",
                            query.name,
                            node.name(),
                            count.size,
                            cx.facts.spark.size(node)
                        );
                    }
                }
            }
            let query = environment.open(&self.kept(path, "ron"))?;
            let cx = query.context();
            let same_shape = real.iter().map(|node| &node.operator).eq(cbo.iter().map(|node| &node.operator));
            for (position, (node, count)) in query.plan.walk().zip(&real).enumerate() {
                let Some(rows) = count.real_rows.filter(|_| node.is(Op::Join) || node.is(Op::Aggregate)) else {
                    continue;
                };
                let estimate = cx.facts.estimate(node);
                let spark = cbo.get(position).filter(|_| same_shape).and_then(|node| node.rows);
                ours.push(q_error(estimate.rows, rows));
                sparks.extend(spark.map(|spark| q_error(spark, rows)));
                broken_bounds +=
                    usize::from(cx.facts.proof(node).most_rows().is_some_and(|bound| (bound as f64) < rows));
                if self.nodes {
                    let (name, operator, error) = (&query.name, node.name(), q_error(estimate.rows, rows));
                    println!(
                        "{name} {position} {operator}: real {rows}, ours {:.0}, q-error {error:.1}",
                        estimate.rows
                    );
                }
            }
        }
        println!("{:<24}{:>7}{:>9}{:>9}{:>12}", "q-error", "nodes", "median", "90th", "worst");
        summarize("Plansmith", ours);
        summarize("Spark CBO after ANALYZE", sparks);
        println!("proven bounds that real counts exceed: {broken_bounds}");
        println!("nodes at which Spark's size is reproduced, with CBO off and on: {alike} of {nodes}");
        Ok(())
    }
}

fn q_error(estimate: f64, real: f64) -> f64 {
    let ratio = estimate.max(1.0) / real.max(1.0);
    ratio.max(ratio.recip())
}

fn summarize(who: &str, mut errors: Vec<f64>) {
    errors.sort_by(f64::total_cmp);
    let at = |share: f64| errors.get(((errors.len() as f64 * share).ceil() as usize).saturating_sub(1));
    let [median, ninetieth, worst] = [0.5, 0.9, 1.0].map(|share| at(share).copied().unwrap_or(f64::NAN));
    println!("{who:<24}{:>7}{median:>9.2}{ninetieth:>9.2}{worst:>12.0}", errors.len());
}
