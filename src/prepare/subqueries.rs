//! `PlanSubqueries`: each subquery in an expression gets a prepared plan of its own.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Preparation, Purpose, Scope, over};
use crate::builtins::Context;
use crate::plan::expr::{Flags, Kind, Role, Subquery};
use crate::plan::{Builder, Expr, Plan, field, op};

pub fn plan(preparation: &Preparation, scope: Scope, plan: &Plan) -> Plan {
    let (cx, mut subqueries) = (preparation.cx, Subqueries::new(preparation, scope));
    replace_in_tree(cx, plan, &mut |expr, subquery| {
        let prepared = subqueries.prepared(subquery)?;
        let kind = if subquery.role == Role::Scalar && !scope.adaptive { "scalar-subquery" } else { "subquery" };
        let (label, id) = (&format!("{kind}#{}", subquery.id), preparation.next_id());
        Some(with_plan(cx, expr, subquery, over(cx, op::Subquery { label, id, child: &prepared })))
    })
}

/// Prepares the subqueries of one plan.
pub struct Subqueries<'a> {
    pub preparation: &'a Preparation<'a>,
    pub adaptive: bool,
    prepared: HashMap<u64, Plan>,
}

impl<'a> Subqueries<'a> {
    pub fn new(preparation: &'a Preparation<'a>, scope: Scope) -> Self {
        Self { preparation, adaptive: scope.adaptive, prepared: HashMap::default() }
    }

    /// The plan of a subquery that is still logical. AQE gives all subqueries with one id the same plan.
    pub fn prepared(&mut self, subquery: &Subquery) -> Option<Plan> {
        let logical = Some(&subquery.plan).filter(|plan| plan.is_logical())?;
        let key = if self.adaptive { subquery.id.into() } else { logical.key() };
        let shares = self.adaptive || self.preparation.cx.settings.flag("spark.sql.execution.reuseSubquery");
        if !shares || !self.prepared.contains_key(&key) {
            let physical = self.preparation.planned(logical)?;
            self.prepared.insert(key, self.preparation.query(Purpose::Subquery, self.adaptive, &physical));
        }
        self.prepared.get(&key).cloned()
    }
}

/// The subquery's expression with another plan, printing as Spark's does.
pub fn with_plan(cx: &Context, expr: &Expr, subquery: &Subquery, plan: Plan) -> Expr {
    let label = plan.original().unwrap_or(&plan).get(field::Label);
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
    if !plan.flags().contains(Flags::SUBQUERY) {
        return plan.clone();
    }
    cx.map_children(&replace_in_node(cx, plan.clone(), replacement), |child| replace_in_tree(cx, child, replacement))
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
