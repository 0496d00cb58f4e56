//! The best candidates side by side: what each costs, what it moves, and how it differs from the best.

use itertools::Itertools;
use serde::Serialize;

use super::spark;
use super::words::{self, columns};
use crate::builtins::Context;
use crate::memo::Candidate;
use crate::plan::view::BuildSide;
use crate::plan::{Op, Plan, Trait, field};
use crate::search::{Listed, MAX_CANDIDATES, Moment, Search};
use crate::source::Problem;

/// How many candidates are drawn for each one that `--diverse` keeps.
const DRAWN_FOR_VARIETY: usize = 20;
/// The differences that a row of the table shows.
const DIFFERENCES_SHOWN: usize = 3;

#[derive(Debug, Serialize)]
pub struct Summary {
    /// Counted from 1, in the full list.
    pub rank: usize,
    /// In seconds.
    pub cost: f64,
    /// Whether it is Spark's own plan.
    pub first: bool,
    /// Whether `--pick cheapest` takes it.
    pub picked: bool,
    pub shuffles: usize,
    /// Shuffled or broadcast.
    pub bytes_moved: f64,
    /// What it does that the best does not or, if there is nothing, what it leaves out.
    pub differences: Vec<String>,
    /// The text of Spark's `executedPlan`.
    pub plan: String,
}

/// The `most` cheapest plans. With `diverse`, no two of them run their joins and aggregates in the same way.
pub fn summarize<'c>(search: &Search<'c>, most: usize, diverse: bool) -> Result<Vec<Summary>, Problem> {
    let cx = search.cx;
    let listed = search.top(if diverse { (most * DRAWN_FOR_VARIETY).min(MAX_CANDIDATES) } else { most })?;
    let best = listed.first().map(|best| decisions(cx, best, true)).unwrap_or_default();
    let mut kept = listed.iter().enumerate().collect_vec();
    if diverse {
        let others =
            kept.iter().filter(|(_, listed)| !listed.is_sparks).unique_by(|(_, listed)| decisions(cx, listed, false));
        let sparks = kept.iter().filter(|(_, listed)| listed.is_sparks);
        kept = sparks.chain(others).take(most).copied().sorted_by_key(|(rank, _)| *rank).collect();
    }
    let summary = |(rank, listed): (usize, &Listed<'c>)| {
        let nodes = listed.priced.planned.nodes();
        let own = decisions(cx, listed, true);
        let (added, dropped) = (without(&own, &best), without(&best, &own));
        Ok(Summary {
            rank: rank + 1,
            cost: listed.priced.cost,
            first: listed.is_sparks,
            picked: listed.is_picked,
            shuffles: nodes.iter().filter(|node| node.is(Op::Exchange)).count(),
            bytes_moved: nodes
                .iter()
                .filter(|node| cx.is_a(node, Trait::Exchange))
                .fold(0.0, |sum, node| sum + cx.bytes(node))
                .round(),
            differences: match (added.is_empty(), dropped.is_empty()) {
                (true, true) if rank > 0 => vec!["the same steps, arranged otherwise".to_owned()],
                (true, _) => dropped.iter().map(|step| format!("no {step}")).collect(),
                (false, _) => added,
            },
            plan: spark(cx, &search.prepare_again(&listed.priced.planned, Moment::Planning)?.executed),
        })
    };
    kept.into_iter().map(summary).collect()
}

pub fn table(summaries: &[Summary]) -> String {
    let rows = summaries.iter().map(|summary| {
        let marks = [(summary.picked, "picked"), (summary.first, "Spark's")];
        let more = summary.differences.len().saturating_sub(DIFFERENCES_SHOWN);
        let more = (more > 0).then(|| format!("and {more} more"));
        [
            summary.rank.to_string(),
            marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| mark).join(", "),
            words::seconds(summary.cost),
            summary.shuffles.to_string(),
            words::bytes(summary.bytes_moved),
            summary.differences.iter().take(DIFFERENCES_SHOWN).chain(&more).join("; "),
        ]
    });
    let heading = ["#", "", "Cost", "Shuffles", "Moved", "Differs from the best"].map(str::to_owned);
    columns(std::iter::once(heading).chain(rows))
}

/// The items of one list, less one for each equal item of another.
fn without(items: &[String], others: &[String]) -> Vec<String> {
    let mut left = others.iter().counts();
    let is_new = |item: &&String| left.get_mut(*item).filter(|count| **count > 0).map(|count| *count -= 1).is_none();
    items.iter().filter(is_new).cloned().collect()
}

/// A few words for each operator that has a cost. Without `details`, only for those that combine rows.
fn decisions(cx: &Context, listed: &Listed, details: bool) -> Vec<String> {
    let nodes = listed.priced.planned.nodes();
    let (major, minor): (Vec<&Plan>, Vec<&Plan>) =
        nodes.into_iter().partition(|node| node.children().len() > 1 || cx.is_a(node, Trait::Aggregate));
    let minor = minor.into_iter().filter(|node| details && cx.cost(node) > 0.0 && !node.is(Op::ProjectExec));
    major.into_iter().chain(minor).map(|node| decision(cx, node)).collect()
}

/// A few words for a node, such as `BroadcastHashJoin of customer into orders`.
pub fn decision(cx: &Context, node: &Plan) -> String {
    let name = node.name().trim_end_matches("Exec");
    match (node.children(), node.get(field::Build)) {
        ([built, streamed], Some(BuildSide::BuildLeft)) | ([streamed, built], Some(_)) => {
            format!("{name} of {} into {}", built.sources(), streamed.sources())
        }
        ([left, right], _) => format!("{name} of {} with {}", left.sources(), right.sources()),
        _ if node.is(Op::Exchange) => {
            format!("shuffle of {} {} ways", node.sources(), cx.partitioning(node).partitions())
        }
        ([], _) if !node.is_logical() => {
            format!("{name} of {} in {}", node.sources(), words::counted(cx.tasks(node) as usize, "task"))
        }
        _ => format!("{name} of {}", node.sources()),
    }
}

/// The same for a rule's result.
pub fn wording(cx: &Context, candidate: &Candidate) -> String {
    let telling = candidate.nodes().filter(|node| !node.is_plumbing()).collect_vec();
    let shuffle = telling.iter().find(|node| node.is(Op::Exchange));
    let ways =
        shuffle.map(|node| format!(" in {}", words::counted(cx.partitioning(node).partitions() as usize, "partition")));
    match telling.iter().filter(|node| !node.is(Op::Exchange)).collect_vec()[..] {
        [] if candidate.fragment.is_logical() => format!("the plan for {}", candidate.fragment.name()),
        [] => decision(cx, &candidate.fragment),
        [only] => decision(cx, only) + &ways.unwrap_or_default(),
        [top, ..] => format!(
            "{}, in {} stages{}",
            decision(cx, top),
            telling.len() - usize::from(ways.is_some()),
            ways.unwrap_or_default()
        ),
    }
}
