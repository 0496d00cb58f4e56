//! `RemoveRedundantProjects`: a projection that a rule added goes if nothing above can tell.

use itertools::Itertools;

use super::{Preparation, Scope};
use crate::builtins::Context;
use crate::plan::expr::Mode;
use crate::plan::{Builder, Expr, Op, Plan, Trait, View, field, op};

pub fn remove(preparation: &Preparation, _: Scope, plan: &Plan) -> Plan {
    visit(preparation.cx, plan, true)
}

/// `in_order` says whether the parent reads this node's columns by position.
fn visit(cx: &Context, plan: &Plan, in_order: bool) -> Plan {
    let below_in_order = match plan.view() {
        View::ProjectExec(op::ProjectExec { child, .. }) if is_redundant(cx, plan, child, in_order) => {
            return visit(cx, child, in_order);
        }
        View::ProjectExec(_) => false,
        View::TakeOrderedAndProject(top) => {
            cx.settings.flag("spark.sql.adaptive.enabled") && top.columns == &top.child.output()[..]
        }
        _ if cx.is_a(plan, Trait::Aggregate) => {
            plan.get(field::Calls).iter().any(|call| matches!(call.mode(), Some(Mode::PartialMerge | Mode::Final)))
        }
        _ => in_order || !cx.is_a(plan, Trait::AnyColumnOrder),
    };
    cx.map_children(plan, |child| visit(cx, child, below_in_order))
}

fn is_redundant(cx: &Context, project: &Plan, child: &Plan, in_order: bool) -> bool {
    let scan = child.child().filter(|_| child.is(Op::FilterExec)).unwrap_or(child);
    let arranged =
        |plan: &Plan| plan.output().iter().cloned().sorted_by_key(|column| column.id().filter(|_| !in_order));
    let passes_on =
        |(column, input): (Expr, Expr)| column.id() == input.id() && (column.nullable() || !input.nullable());
    project.output().len() == child.output().len()
        && (project.origin().link.is_none() || project.origin().link == child.origin().link)
        && !cx.is_a(scan, Trait::NeedsProjection)
        && arranged(project).zip(arranged(child)).all(passes_on)
}
