//! `DisableUnnecessaryBucketedScan`: reading by bucket limits parallelism, so it must save a shuffle.

use super::{Preparation, Purpose, Scope};
use crate::builtins::Context;
use crate::plan::properties::Distribution;
use crate::plan::{Builder, Plan};

/// What lies between a node and the nearest operator above it that requires clustering.
#[derive(Clone, Copy)]
struct Path {
    has_exchange: bool,
    /// Whether all else on it works row by row, and so cannot have gained from the buckets.
    is_plain: bool,
}

pub fn disable_unneeded(preparation: &Preparation, scope: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    let has_buckets = plan.walk().filter(|node| node.children().is_empty()).any(|leaf| cx.is_a(leaf, "bucketed"));
    // Whatever reads a cache later may want its partitioning.
    if has_buckets && scope.purpose != Purpose::Cache { visit(cx, plan, None) } else { plan.clone() }
}

fn visit(cx: &Context, plan: &Plan, path: Option<Path>) -> Plan {
    if cx.is_a(plan, "bucketed") {
        let is_unneeded = path.is_none_or(|path| path.has_exchange && path.is_plain);
        return cx.with_field(plan, "ignores_buckets", is_unneeded);
    }
    let clusters =
        |distribution: &Distribution| matches!(distribution, Distribution::Clustered(_) | Distribution::AllTuples);
    let below = if cx.requirements(plan).iter().any(|needs| clusters(&needs.distribution)) {
        Some(Path { has_exchange: false, is_plain: true })
    } else if cx.is_a(plan, "exchange") {
        path.map(|path| Path { has_exchange: true, ..path })
    } else {
        let is_plain = ["SortExec", "ProjectExec", "FilterExec"].contains(&plan.name()) || cx.is_a(plan, "aggregate");
        path.map(|path| Path { is_plain: path.is_plain && is_plain, ..path })
    };
    let visited = cx.map_children(plan, |child| visit(cx, child, below));
    // Spark settled how a union runs before this pass.
    let was_aligned = plan.is("UnionExec") && cx.partitioning(plan) != cx.partitioning(&visited);
    if was_aligned { cx.with_field(&visited, "was_aligned", true) } else { visited }
}
