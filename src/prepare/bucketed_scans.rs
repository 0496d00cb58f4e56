//! `DisableUnnecessaryBucketedScan`: reading by bucket limits parallelism, so it must save a shuffle.

use super::{Preparation, Purpose, Scope};
use crate::builtins::Context;
use crate::plan::properties::Distribution;
use crate::plan::{Builder, Op, Plan, Trait, field, op};

/// What lies between a node and the nearest operator above it that requires clustering.
#[derive(Clone, Copy)]
struct Path {
    has_exchange: bool,
    /// Whether all else on it works row by row, and so cannot have gained from the buckets.
    is_plain: bool,
}

pub fn disable_unneeded(preparation: &Preparation, scope: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    let has_buckets = plan.walk().filter(|node| node.children().is_empty()).any(|leaf| cx.is_a(leaf, Trait::Bucketed));
    // Whatever reads a cache later may want its partitioning.
    if has_buckets && scope.purpose != Purpose::Cache { visit(cx, plan, None) } else { plan.clone() }
}

fn visit(cx: &Context, plan: &Plan, path: Option<Path>) -> Plan {
    if cx.is_a(plan, Trait::Bucketed) {
        let is_unneeded = path.is_none_or(|path| path.has_exchange && path.is_plain);
        return cx.set(plan, field::IgnoresBuckets, is_unneeded);
    }
    let clusters =
        |distribution: &Distribution| matches!(distribution, Distribution::Clustered(_) | Distribution::AllTuples);
    let below = if cx.requirements(plan).iter().any(|needs| clusters(&needs.distribution)) {
        Some(Path { has_exchange: false, is_plain: true })
    } else if cx.is_a(plan, Trait::Exchange) {
        path.map(|path| Path { has_exchange: true, ..path })
    } else {
        let is_plain = plan.is_plumbing() || plan.is(Op::SortExec) || cx.is_a(plan, Trait::Aggregate);
        path.map(|path| Path { is_plain: path.is_plain && is_plain, ..path })
    };
    let visited = cx.map_children(plan, |child| visit(cx, child, below));
    // Spark settled how a union runs before this pass.
    let was_aligned = plan.is(Op::UnionExec) && cx.partitioning(plan) != cx.partitioning(&visited);
    if was_aligned { cx.update(&visited, op::UnionExec { was_aligned }) } else { visited }
}
