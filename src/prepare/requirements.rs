//! `EnsureRequirements`: the exchanges and sorts that give each operator its input as it requires.

use smallvec::SmallVec;

use super::distribution::distribute;
use super::{Preparation, Purpose, Scope, adaptive, co_partition, local_sort};
use crate::builtins::Context;
use crate::plan::properties::is_sorted_by;
use crate::plan::{Builder, Plan};

pub fn ensure(preparation: &Preparation, scope: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    match scope.adaptive && scope.purpose != Purpose::Subquery && adaptive::hides_repartition(plan) {
        true => cx.transform_up(plan, &mut |node| satisfy(cx, node)),
        false => cx.transform_up(plan, &mut |node| enforce(cx, node)),
    }
}

/// Puts the exchanges and sorts that one node requires above its children, which have theirs already.
/// A user's repartition goes if its input is partitioned so anyway.
pub fn enforce(cx: &Context, node: Plan) -> Plan {
    if let (Some(wanted), Some(child)) = (adaptive::user_repartition(&node), node.child())
        && cx.partitioning(child).members().iter().any(|layout| layout.same_layout(wanted))
    {
        return child.clone();
    }
    satisfy(cx, node)
}

fn satisfy(cx: &Context, node: Plan) -> Plan {
    if !cx.has_requirements(&node) {
        return node;
    }
    let node = co_partition::align_keys(cx, &node).unwrap_or(node);
    let requirements = cx.requirements(&node);
    let pairs = node.children().iter().zip(&requirements);
    let mut children: SmallVec<[Plan; 2]> =
        pairs.map(|(child, needs)| distribute(cx, child, &needs.distribution)).collect();
    co_partition::co_partition(cx, &mut children, &requirements);
    for (child, needs) in children.iter_mut().zip(&requirements) {
        if !needs.ordering.is_empty() && !is_sorted_by(&cx.ordering(child), &needs.ordering) {
            *child = local_sort(cx, child, &needs.ordering);
        }
    }
    cx.with_children(&node, &children)
}
