//! `RemoveRedundantProjects`: a projection that a rule added goes if nothing above can tell.

use itertools::Itertools;

use super::{Preparation, Scope};
use crate::builtins::Context;
use crate::plan::expr::Mode;
use crate::plan::{Builder, Expr, Plan};

pub fn remove(preparation: &Preparation, _: Scope, plan: &Plan) -> Plan {
    visit(preparation.cx, plan, true)
}

/// `in_order` says whether the parent reads this node's columns by position.
fn visit(cx: &Context, plan: &Plan, in_order: bool) -> Plan {
    let below_in_order = match (plan.name(), plan.child()) {
        ("ProjectExec", Some(child)) if is_redundant(cx, plan, child, in_order) => return visit(cx, child, in_order),
        ("ProjectExec", _) => false,
        ("TakeOrderedAndProject", Some(child)) => {
            cx.settings.flag("spark.sql.adaptive.enabled") && plan.exprs("columns") == &child.output()[..]
        }
        _ if cx.is_a(plan, "aggregate") => {
            plan.exprs("calls").iter().any(|call| matches!(call.mode(), Some(Mode::PartialMerge | Mode::Final)))
        }
        _ => in_order || !cx.is_a(plan, "any_column_order"),
    };
    cx.map_children(plan, |child| visit(cx, child, below_in_order))
}

fn is_redundant(cx: &Context, project: &Plan, child: &Plan, in_order: bool) -> bool {
    let scan = child.child().filter(|_| child.is("FilterExec")).unwrap_or(child);
    let arranged =
        |plan: &Plan| plan.output().iter().cloned().sorted_by_key(|column| column.id().filter(|_| !in_order));
    let passes_on =
        |(column, input): (Expr, Expr)| column.id() == input.id() && (column.nullable() || !input.nullable());
    project.output().len() == child.output().len()
        && (project.origin().link.is_none() || project.origin().link == child.origin().link)
        && !cx.is_a(scan, "needs_projection")
        && arranged(project).zip(arranged(child)).all(passes_on)
}
