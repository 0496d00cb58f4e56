//! `RemoveRedundantSorts`: a sort goes if its input is in order, or if a shuffle would undo it at once.

use super::is_local_sort;
use super::requirements::satisfies;
use crate::builtins::Context;
use crate::plan::properties::is_sorted_by;
use crate::plan::{Builder, Plan};

pub fn remove(cx: &Context, node: &Plan) -> Option<Plan> {
    let child = node.child()?;
    if node.is("Exchange") && is_local_sort(child) {
        return Some(cx.with_children(node, child.children()));
    }
    let is_redundant = node.is("SortExec")
        && is_sorted_by(&cx.ordering(child), node.exprs("order"))
        && satisfies(cx, child, &cx.requirements(node).first()?.distribution);
    is_redundant.then(|| child.clone())
}
