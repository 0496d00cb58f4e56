//! `InsertSortForLimitAndOffset`: a limit over sorted rows sorts them again after gathering them in one partition.

use super::{Preparation, Scope, local_sort, over};
use crate::builtins::Context;
use crate::plan::properties::Partitioning;
use crate::plan::{Builder, Expr, Exprs, Plan};

pub fn keep(preparation: &Preparation, _: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    cx.transform_up(plan, &mut |node| sort_again(cx, &node).unwrap_or(node))
}

fn sort_again(cx: &Context, limit: &Plan) -> Option<Plan> {
    let gathers = |child: &&Plan| child.is("Exchange") && cx.partitioning(child) == Partitioning::Single;
    let shuffle = limit.child().filter(|_| limit.is("GlobalLimitExec")).filter(gathers)?;
    let (order, input) = with_sort_columns(cx, shuffle.child()?)?;
    let mut sorted = local_sort(cx, &cx.with_children(shuffle, &[input]), order);
    if sorted.output() != shuffle.output() {
        sorted = over(cx, "ProjectExec", &sorted, [("columns", shuffle.output().clone().into())]);
    }
    Some(cx.with_children(limit, &[sorted]))
}

/// The order of the global sort that the rows come from, and the plan changed so that it keeps that order's columns.
fn with_sort_columns(cx: &Context, plan: &Plan) -> Option<(Exprs, Plan)> {
    if plan.is("SortExec") && plan.field("global").is_true() {
        return Some((plan.exprs("order").into(), plan.clone()));
    }
    let passes_rows_on = ["ProjectExec", "FilterExec", "LocalLimitExec"].contains(&plan.name());
    let (order, input) =
        with_sort_columns(cx, plan.child().filter(|_| passes_rows_on || cx.is_a(plan, "python_eval"))?)?;
    let mut widened = cx.with_children(plan, &[input]);
    if plan.is("ProjectExec") {
        let missing = order.iter().flat_map(Expr::attributes).filter(|column| !plan.columns().holds(column));
        widened =
            cx.with_field(&widened, "columns", Exprs::from_iter(plan.exprs("columns").iter().chain(missing).cloned()));
    }
    Some((order, widened))
}
