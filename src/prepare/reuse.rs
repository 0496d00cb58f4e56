//! `ReuseExchangeAndSubquery`: an exchange or a subquery with the same result as an earlier one reads that one's rows.

use foldhash::HashMap;

use super::subqueries::{replace_in_node, with_plan};
use super::{Preparation, Purpose, Scope};
use crate::builtins::Context;
use crate::plan::{Builder, Plan, Value};

pub fn reuse(preparation: &Preparation, scope: Scope, plan: &Plan) -> Plan {
    match scope.purpose {
        Purpose::Subquery => plan.clone(),
        Purpose::Main | Purpose::Cache => Reuse { cx: preparation.cx, seen: HashMap::default() }.visit(plan),
    }
}

struct Reuse<'a> {
    cx: &'a Context,
    /// By [`outline`]. Most plans differ in that, and so are never compared in full.
    seen: HashMap<u64, Vec<Plan>>,
}

impl Reuse<'_> {
    fn visit(&mut self, plan: &Plan) -> Plan {
        let cx = self.cx;
        if cx.is_a(plan, "prepared") {
            return plan.clone();
        }
        let node = cx.map_children(plan, |child| self.visit(child));
        if cx.is_a(&node, "exchange") {
            return self.once(node, "ReusedExchange", "spark.sql.exchange.reuse");
        }
        replace_in_node(cx, node, &mut |expr, subquery| {
            let plan = self.visit(&subquery.plan);
            Some(with_plan(cx, expr, subquery, self.once(plan, "ReusedSubquery", "spark.sql.execution.reuseSubquery")))
        })
    }

    /// The plan itself the first time, and after that a node that points to the first.
    fn once(&mut self, plan: Plan, pointer: &str, setting: &str) -> Plan {
        let cx = self.cx;
        if !cx.settings.flag(setting) {
            return plan;
        }
        let alike = self.seen.entry(outline(&plan)).or_default();
        let Some(original) = alike.iter().find(|earlier| cx.same_result(earlier, &plan)) else {
            alike.push(plan.clone());
            return plan;
        };
        // A join's key holds the very same subquery as the sort and the shuffle that were made for it.
        if *original == plan {
            return plan;
        }
        let fields = [("output", plan.output().clone().into()), ("original", Value::Query(original.clone()))];
        cx.build_or_fail(pointer, fields).unwrap_or(plan)
    }
}

/// A quick digest that plans with the same result share.
fn outline(plan: &Plan) -> u64 {
    let types = plan.output().iter().map(|column| column.data_type());
    types.fold(plan.operator().index as u64, |so_far, data_type| crate::plan::digest((so_far, data_type)))
}
