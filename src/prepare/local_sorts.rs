//! `PushDownLocalSort`: when one sort only adds keys to another below it, the lower one does the work of both.

use super::{Preparation, Scope, as_local_sort};
use crate::builtins::Context;
use crate::plan::expr::Flags;
use crate::plan::properties::is_sorted_by;
use crate::plan::{Builder, Expr, Plan, Trait, field, op};

pub fn push_down(preparation: &Preparation, _: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    cx.transform_down(plan, &mut |node| {
        as_local_sort(node).and_then(|sort| widen(cx, sort.child, sort.order)).unwrap_or_else(|| node.clone())
    })
}

/// The plan with its sort extended to `order`, if that order would survive to its top.
fn widen(cx: &Context, plan: &Plan, order: &[Expr]) -> Option<Plan> {
    let child = plan.child()?;
    let is_readable = |order: &[Expr]| order.iter().all(|key| key.reads_only(child.columns()));
    if let Some(sort) = as_local_sort(plan) {
        let extends = is_sorted_by(order, sort.order) && !is_sorted_by(sort.order, order) && is_readable(order);
        return extends.then(|| cx.update(plan, op::SortExec { order, ..sort }));
    }
    if !cx.is_a(plan, Trait::SortsPassThrough) || plan.own_flags().contains(Flags::NONDETERMINISTIC) {
        return None;
    }
    let renames: Vec<Expr> =
        plan.get(field::Columns).iter().filter(|column| column.operand().is_attribute()).cloned().collect();
    let order: Vec<Expr> = order.iter().map(|key| key.inline(&renames)).collect();
    let suits = is_sorted_by(&order, &cx.requirements(plan).first()?.ordering) && is_readable(&order);
    Some(cx.with_children(plan, &[suits.then(|| widen(cx, child, &order))??]))
}
