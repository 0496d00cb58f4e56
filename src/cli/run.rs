//! `plansmith run`

use std::iter::once;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use comfy_table::{Table, presets};
use indicatif::{HumanBytes, HumanCount};
use itertools::Itertools;
use miette::IntoDiagnostic;

use super::options::{CandidateOptions, ConfOptions, DEFAULT_TOP, RuleOptions};
use super::spark::{SessionOptions, read_queries};
use super::{Outcome, print, print_notes};
use crate::explain::report::Measured;
use crate::explain::words::{columns, counted, shortened};
use crate::search::Pick;
use crate::source::{Problem, without_secrets, write_atomically};
use crate::spark::execution::{Metric, OperatorMetrics};
use crate::spark::race::{self, Contender, Finish, race};
use crate::spark::{Execution, Planner, Reply, Session};
use crate::sql_script::QueryScript;

/// The most characters of an operator's description that are shown.
const OPERATOR_WIDTH: usize = 70;

#[derive(Args)]
pub struct Run {
    /// SQL files, or folders of them
    #[arg(value_name = "QUERY", required = true)]
    queries: Vec<PathBuf>,
    #[command(flatten)]
    session: SessionOptions,
    #[command(flatten)]
    rules: RuleOptions,
    /// How to choose among the candidates [default: cheapest]
    #[arg(long, value_enum, conflicts_with_all = ["candidate", "top"])]
    pick: Option<Pick>,
    #[command(flatten)]
    listed: CandidateOptions,
    #[command(flatten)]
    conf: ConfOptions,
    /// Time the listed candidates, or the one plan asked for, against Spark's own, and check that their rows agree
    #[arg(long)]
    compare: bool,
    /// How many times --compare times each plan, after one run to warm up
    #[arg(long, value_name = "N", default_value_t = 3, requires = "compare")]
    rounds: usize,
    /// Save each operator's actual rows, for `report --measured`
    #[arg(long, value_name = "FILE.json", conflicts_with = "compare")]
    measured: Option<PathBuf>,
    /// The most rows to print
    #[arg(long, value_name = "N", default_value_t = 100)]
    rows: usize,
}

impl Run {
    pub fn run(&self) -> miette::Result<Outcome> {
        let rules = Arc::new(self.rules.files()?.without_optimizer().load()?);
        let queries = read_queries(&self.queries, &self.session)?;
        if self.measured.is_some() && queries.len() > 1 {
            miette::bail!("--measured takes one query");
        }
        let mut session = self.session.start(&self.conf, true)?;
        let selection = self.listed.selection(self.pick.unwrap_or_default());
        let planner = |reply| Planner::new(rules.clone(), selection, reply);
        let mut outcome = Outcome::Success;
        for (name, query) in &queries {
            if queries.len() > 1 {
                print(format_args!("== {name} ==\n"))?;
            }
            if self.compare {
                let contenders = self.contenders(&mut session, query, planner(Reply::Replay))?;
                let finishes = race(&mut session, query, &contenders, self.rounds)?;
                print(comparison(&contenders, &finishes))?;
                if finishes.iter().any(|finish| finish.fault.is_some()) {
                    outcome = Outcome::Failure;
                }
            } else {
                let execution = session.run(query, &[], Some(&planner(Reply::EstimatedReplay)))?;
                print(format_args!("{}\n{}", self.result(&execution), metrics(&execution.operators)))?;
                print_notes(&execution.surprise);
                self.measured.iter().try_for_each(|path| save_measured(path, &execution.operators))?;
            }
        }
        Ok(outcome)
    }

    fn contenders(
        &self,
        session: &mut Session,
        query: &QueryScript,
        planner: Planner,
    ) -> Result<Vec<Contender>, Problem> {
        let name = match (self.pick, self.listed.candidate) {
            (Some(pick), _) => pick.to_string(),
            (_, Some(number)) => format!("candidate {number}"),
            _ => return race::candidates(session, query, &planner, self.listed.top.unwrap_or(DEFAULT_TOP)),
        };
        Ok(vec![Contender::spark(), Contender::new(name, Some(planner))])
    }

    fn result(&self, execution: &Execution) -> String {
        let mut table = Table::new();
        table.load_style(presets::ASCII_FULL_CONDENSED).set_header(execution.columns.iter().map(|(name, _)| name));
        table.add_rows(execution.rows.iter().take(self.rows));
        let count = execution.rows.len();
        let shown = if count > self.rows { format!(", the first {} shown,", self.rows) } else { String::new() };
        format!("{table}\n{}{shown} in {:.2} s\n", counted(count, "row"), execution.seconds)
    }
}

fn save_measured(path: &Path, operators: &[OperatorMetrics]) -> miette::Result<()> {
    let measured = operators.iter().map(|operator| Measured {
        depth: operator.depth,
        text: heading(operator),
        estimate: operator.estimate,
        rows: operator.rows,
    });
    Ok(write_atomically(path, serde_json::to_string_pretty(&measured.collect_vec()).into_diagnostic()?)?)
}

fn heading(operator: &OperatorMetrics) -> String {
    shortened(&without_secrets(operator.text.lines().next().unwrap_or_default()), OPERATOR_WIDTH)
}

fn metrics(operators: &[OperatorMetrics]) -> String {
    let count = |rows: Option<u64>| rows.map(|rows| HumanCount(rows).to_string()).unwrap_or_default();
    let rows = operators.iter().map(|operator| {
        let metrics = operator.metrics.iter().sorted_by_key(|metric| &metric.name).filter_map(metric).join(", ");
        let estimate = operator.estimate.map(|rows| rows.round() as u64);
        [" ".repeat(operator.depth) + &heading(operator), count(estimate), count(operator.rows), metrics]
    });
    columns(once(["Operator", "Estimated rows", "Actual rows", "Metrics"].map(str::to_owned)).chain(rows))
}

/// An average over tasks has no meaningful total, so it is left out.
fn metric(metric: &Metric) -> Option<String> {
    let value = match metric.kind.as_str() {
        "size" => HumanBytes(metric.value).to_string(),
        "timing" => format!("{} ms", metric.value),
        "nsTiming" => format!("{} ms", metric.value / 1_000_000),
        "sum" => HumanCount(metric.value).to_string(),
        _ => return None,
    };
    Some(format!("{} {value}", metric.name))
}

fn comparison(contenders: &[Contender], finishes: &[Finish]) -> String {
    let sparks = finishes.first().and_then(Finish::median);
    let rows = contenders.iter().zip(finishes).map(|(contender, finish)| {
        let (median, speed_up) = (finish.median(), sparks.zip(finish.median()).map(|(sparks, own)| sparks / own));
        [
            contender.name.clone(),
            median.map(|seconds| format!("{seconds:.3} s")).unwrap_or_default(),
            speed_up.map(|ratio| format!("{ratio:.2}x")).unwrap_or_default(),
            [finish.fault.as_deref().unwrap_or("agree")].into_iter().chain(finish.surprise.as_deref()).join("; "),
        ]
    });
    columns(once(["Plan", "Median", "Speed-up", "Rows"].map(str::to_owned)).chain(rows))
}
