//! `InsertSortForLimitAndOffset`: a limit over sorted rows sorts them again after gathering them in one partition.

use super::{Preparation, Scope, local_sort, over};
use crate::builtins::Context;
use crate::plan::properties::Partitioning;
use crate::plan::{Builder, Expr, Exprs, Op, Plan, Trait, op};

pub fn keep(preparation: &Preparation, _: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    cx.transform_up(plan, &mut |node| sort_again(cx, &node).unwrap_or(node))
}

fn sort_again(cx: &Context, limit: &Plan) -> Option<Plan> {
    let gathers = |child: &&Plan| child.is(Op::Exchange) && cx.partitioning(child) == Partitioning::Single;
    let shuffle = limit.child().filter(|_| limit.is(Op::GlobalLimitExec)).filter(gathers)?;
    let (order, input) = with_sort_columns(cx, shuffle.child()?)?;
    let mut sorted = local_sort(cx, &cx.with_children(shuffle, &[input]), &order);
    if sorted.output() != shuffle.output() {
        sorted = over(cx, op::ProjectExec { columns: shuffle.output(), child: &sorted });
    }
    Some(cx.with_children(limit, &[sorted]))
}

/// The order of the global sort that the rows come from, and the plan changed so that it keeps that order's columns.
fn with_sort_columns(cx: &Context, plan: &Plan) -> Option<(Exprs, Plan)> {
    if let Some(op::SortExec { order, global: true, .. }) = op::SortExec::of(plan) {
        return Some((order.into(), plan.clone()));
    }
    let passes_rows_on = plan.is_plumbing() || plan.is(Op::LocalLimitExec);
    let (order, input) =
        with_sort_columns(cx, plan.child().filter(|_| passes_rows_on || cx.is_a(plan, Trait::PythonEval))?)?;
    let mut widened = cx.with_children(plan, &[input]);
    if let Some(project) = op::ProjectExec::of(&widened) {
        let missing = order.iter().flat_map(Expr::attributes).filter(|column| !plan.columns().holds(column));
        let columns = &Vec::from_iter(project.columns.iter().chain(missing).cloned());
        widened = cx.update(&widened, op::ProjectExec { columns, ..project });
    }
    Some((order, widened))
}
