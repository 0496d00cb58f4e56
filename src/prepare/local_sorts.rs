//! `PushDownLocalSort`: when one sort only adds keys to another below it, the lower one does the work of both.

use super::{Preparation, Scope, is_local_sort};
use crate::builtins::Context;
use crate::plan::expr::Flags;
use crate::plan::properties::is_sorted_by;
use crate::plan::{Builder, Expr, Plan};

pub fn push_down(preparation: &Preparation, _: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    cx.transform_down(plan, &mut |node| {
        let input = node.child().filter(|_| is_local_sort(node));
        input.and_then(|input| widen(cx, input, node.exprs("order"))).unwrap_or_else(|| node.clone())
    })
}

/// The plan with its sort extended to `order`, if that order would survive to its top.
fn widen(cx: &Context, plan: &Plan, order: &[Expr]) -> Option<Plan> {
    let child = plan.child()?;
    let is_readable = |order: &[Expr]| order.iter().all(|key| key.reads_only(child.columns()));
    if is_local_sort(plan) {
        let own = plan.exprs("order");
        let extends = is_sorted_by(order, own) && !is_sorted_by(own, order) && is_readable(order);
        return extends.then(|| cx.with_field(plan, "order", order));
    }
    if !cx.is_a(plan, "sorts_pass_through") || plan.own_flags().contains(Flags::NONDETERMINISTIC) {
        return None;
    }
    let renames: Vec<Expr> =
        plan.exprs("columns").iter().filter(|column| column.operand().is_attribute()).cloned().collect();
    let order: Vec<Expr> = order.iter().map(|key| key.inline(&renames)).collect();
    let suits = is_sorted_by(&order, &cx.requirements(plan).first()?.ordering) && is_readable(&order);
    Some(cx.with_children(plan, &[suits.then(|| widen(cx, child, &order))??]))
}
