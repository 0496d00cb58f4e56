//! `ReplaceHashWithSortAgg`: input that is sorted on the keys already needs no hash table.

use crate::builtins::Context;
use crate::plan::properties::is_sorted_by;
use crate::plan::{Expr, Plan};

pub fn replace_hash(cx: &Context, node: &Plan) -> Option<Plan> {
    let child = node.child().filter(|_| cx.is_a(node, "hash_aggregate"))?;
    let (keys, known) = (node.exprs("keys"), cx.ordering(child));
    if keys.is_empty() || known.is_empty() || !is_sorted_by(&known, &Vec::from_iter(keys.iter().map(Expr::ascending))) {
        return None;
    }
    let names = node.operator().fields.iter().map(|field| field.name.as_str());
    let sorted = cx.build_or_fail("SortAggregate", names.zip(node.fields().iter().cloned()))?;
    Some(sorted.with_origin(node.origin().clone()))
}
