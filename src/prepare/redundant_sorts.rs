//! `RemoveRedundantSorts`: a sort goes if its input is in order, or if a shuffle would undo it at once.

use super::as_local_sort;
use super::distribution::satisfies;
use crate::builtins::Context;
use crate::plan::properties::is_sorted_by;
use crate::plan::{Builder, Op, Plan, op};

pub fn remove(cx: &Context, node: &Plan) -> Option<Plan> {
    let child = node.child()?;
    if node.is(Op::Exchange) && as_local_sort(child).is_some() {
        return Some(cx.with_children(node, child.children()));
    }
    let is_redundant = op::SortExec::of(node).is_some_and(|sort| is_sorted_by(&cx.ordering(child), sort.order))
        && satisfies(cx, child, &cx.requirements(node).first()?.distribution);
    is_redundant.then(|| child.clone())
}
