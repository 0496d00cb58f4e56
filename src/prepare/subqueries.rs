//! `PlanSubqueries`: each subquery in an expression gets a prepared plan of its own.

use std::sync::Arc;

use super::{Preparation, Purpose, Scope, over};
use crate::dsl::Context;
use crate::plan::expr::{Flags, Kind, Role, Subquery};
use crate::plan::{Builder, Expr, Plan};

pub fn plan(preparation: &Preparation, scope: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    replace_in_tree(cx, plan, &mut |expr, subquery| {
        let prepared = prepared(preparation, scope, subquery)?;
        let kind = if subquery.role == Role::Scalar && !scope.adaptive { "scalar-subquery" } else { "subquery" };
        let fields = [("label", format!("{kind}#{}", subquery.id).into()), ("id", preparation.next_id())];
        Some(with_plan(cx, expr, subquery, over(cx, "Subquery", &prepared, fields)))
    })
}

/// The plan of a subquery that is still logical. Its copies share one, unless the user has switched reuse off.
pub fn prepared(preparation: &Preparation, scope: Scope, subquery: &Subquery) -> Option<Plan> {
    let logical = Some(&subquery.plan).filter(|plan| plan.is_logical())?;
    let shares = scope.adaptive || preparation.cx.settings.flag("spark.sql.execution.reuseSubquery");
    if let Some(known) = preparation.subqueries.borrow().get(&subquery.id).filter(|_| shares) {
        return Some(known.clone());
    }
    let prepared = preparation.query(Purpose::Subquery, scope.adaptive, &preparation.planned(logical)?);
    preparation.subqueries.borrow_mut().insert(subquery.id, prepared.clone());
    Some(prepared)
}

/// The subquery's expression with another plan, printing as Spark's does.
pub fn with_plan(cx: &Context, expr: &Expr, subquery: &Subquery, plan: Plan) -> Expr {
    let label = plan.field("original").as_plan().unwrap_or(&plan).field("label");
    let prints = match expr.args().len() {
        0 => cx.describe(&plan).replace('{', "{{"),
        1 => format!("{{0}} IN {label}"),
        _ => format!("struct({{0..}}) IN {label}"),
    };
    expr.with_kind(Kind::Subquery(Arc::new(Subquery { plan, prints: prints.into(), ..subquery.clone() })))
}

/// Gives what is to stand in place of a subquery's expression, if anything is.
pub type Replacement<'a> = &'a mut dyn FnMut(&Expr, &Subquery) -> Option<Expr>;

pub fn replace_in_tree(cx: &Context, plan: &Plan, replacement: Replacement) -> Plan {
    match plan.flags().contains(Flags::SUBQUERY) {
        true => {
            replace_in_node(cx, cx.map_children(plan, |child| replace_in_tree(cx, child, replacement)), replacement)
        }
        false => plan.clone(),
    }
}

pub fn replace_in_node(cx: &Context, node: Plan, replacement: Replacement) -> Plan {
    fn replace(expr: &Expr, replacement: Replacement) -> Expr {
        if !expr.has(Flags::SUBQUERY) {
            return expr.clone();
        }
        let expr = expr.map_args(|arg| replace(arg, replacement));
        expr.as_subquery().and_then(|subquery| replacement(&expr, subquery)).unwrap_or(expr)
    }
    if node.own_flags().contains(Flags::SUBQUERY) {
        cx.map_exprs(&node, |expr| replace(expr, replacement))
    } else {
        node
    }
}
