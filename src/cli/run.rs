//! `plansmith run`

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{HumanBytes, HumanCount};
use itertools::Itertools;

use super::options::{ConfOptions, RuleOptions};
use super::spark::{SessionOptions, read_queries};
use super::{Outcome, print};
use crate::search::Pick;
use crate::spark::execution::{Metric, OperatorMetrics};
use crate::spark::race::{Contender, Finish, race};
use crate::spark::{Execution, Planner, Reply};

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
    /// How to choose among the candidates
    #[arg(long, value_enum, default_value_t)]
    pick: Pick,
    #[command(flatten)]
    conf: ConfOptions,
    /// Time the plan against Spark's own, and check that their rows agree
    #[arg(long)]
    compare: bool,
    /// How many times --compare times each plan, after one run to warm up
    #[arg(long, value_name = "N", default_value_t = 3, requires = "compare")]
    rounds: usize,
    /// The most rows to print
    #[arg(long, value_name = "N", default_value_t = 100)]
    rows: usize,
}

impl Run {
    pub fn run(&self) -> miette::Result<Outcome> {
        let rules = Arc::new(self.rules.files()?.without_optimizer().load()?);
        let queries = read_queries(&self.queries, &self.session)?;
        let mut session = self.session.start(&self.conf, true)?;
        let planner = |reply| Planner { rules: rules.clone(), pick: self.pick, reply };
        let mut outcome = Outcome::Success;
        for (name, query) in &queries {
            if queries.len() > 1 {
                print(format_args!("== {name} ==\n"))?;
            }
            if self.compare {
                let contenders = [
                    Contender::new("Spark", None),
                    Contender::new(self.pick.to_string(), Some(planner(Reply::Replay))),
                ];
                let finishes = race(&mut session, query, &contenders, self.rounds)?;
                print(comparison(&contenders, &finishes))?;
                if finishes.iter().any(|finish| finish.fault.is_some()) {
                    outcome = Outcome::Failure;
                }
            } else {
                let execution = session.run(query, &[], Some(&planner(Reply::EstimatedReplay)))?;
                print(format_args!("{}\n{}", self.result(&execution), metrics(&execution.operators)))?;
                execution.surprise.iter().for_each(|surprise| eprintln!("note: {surprise}"));
            }
        }
        Ok(outcome)
    }

    fn result(&self, execution: &Execution) -> String {
        let mut table = Table::new();
        table.load_style(presets::ASCII_FULL_CONDENSED).set_header(execution.columns.iter().map(|(name, _)| name));
        table.add_rows(execution.rows.iter().take(self.rows));
        let count = execution.rows.len();
        let shown = if count > self.rows { format!(", the first {} shown,", self.rows) } else { String::new() };
        format!("{table}\n{count} {}{shown} in {:.2} s\n", if count == 1 { "row" } else { "rows" }, execution.seconds)
    }
}

/// Columns without borders. Those at the positions `numbers` are aligned to the right.
fn plain_table<const N: usize>(
    header: [&str; N],
    numbers: [usize; 2],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    for (position, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if numbers.contains(&position) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt() + "\n"
}

fn metrics(operators: &[OperatorMetrics]) -> String {
    let count = |rows: Option<u64>| rows.map(|rows| HumanCount(rows).to_string()).unwrap_or_default();
    let rows = operators.iter().map(|operator| {
        let text = operator.text.lines().next().unwrap_or_default().chars().take(OPERATOR_WIDTH).collect::<String>();
        let metrics = operator.metrics.iter().sorted_by_key(|metric| &metric.name).filter_map(metric).join(", ");
        let estimate = operator.estimate.map(|rows| rows.round() as u64);
        [" ".repeat(operator.depth) + &text, count(estimate), count(operator.rows), metrics]
    });
    plain_table(["operator", "estimated rows", "actual rows", "metrics"], [1, 2], rows)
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
    plain_table(["plan", "median", "speed-up", "rows"], [1, 2], rows)
}
