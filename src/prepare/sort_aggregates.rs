//! `ReplaceHashWithSortAgg`: input that is sorted on the keys already needs no hash table.

use super::over;
use crate::builtins::Context;
use crate::plan::properties::is_sorted_by;
use crate::plan::{Expr, Plan, Trait, field, op};

pub fn replace_hash(cx: &Context, node: &Plan) -> Option<Plan> {
    let child = node.child().filter(|_| cx.is_a(node, Trait::HashAggregate))?;
    let (keys, known) = (node.get(field::Keys), cx.ordering(child));
    if keys.is_empty() || known.is_empty() || !is_sorted_by(&known, &Vec::from_iter(keys.iter().map(Expr::ascending))) {
        return None;
    }
    let (calls, results, clustering) = (node.get(field::Calls), node.get(field::Results), node.get(field::Clustering));
    let sorted = over(cx, op::SortAggregate { keys, calls, results, child, clustering });
    Some(sorted.with_origin(node.origin().clone()))
}
