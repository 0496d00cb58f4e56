//! `ReuseExchangeAndSubquery`: an exchange or a subquery with the same result as an earlier one reads that one's rows.

use foldhash::HashMap;

use super::subqueries::{replace_in_node, with_plan};
use super::{Preparation, Purpose, Scope, over};
use crate::builtins::Context;
use crate::plan::convert::Query;
use crate::plan::{Builder, Plan, Trait, op};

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
        if cx.is_a(plan, Trait::Prepared) {
            return plan.clone();
        }
        let node = cx.map_children(plan, |child| self.visit(child));
        if cx.is_a(&node, Trait::Exchange) {
            let Some(original) = self.earlier(&node, "spark.sql.exchange.reuse") else { return node };
            return over(cx, op::ReusedExchange { output: node.output(), original });
        }
        replace_in_node(cx, node, &mut |expr, subquery| {
            let plan = self.visit(&subquery.plan);
            let original = self.earlier(&plan, "spark.sql.execution.reuseSubquery");
            let reused = original.map(|original| over(cx, op::ReusedSubquery { output: plan.output(), original }));
            Some(with_plan(cx, expr, subquery, reused.unwrap_or(plan)))
        })
    }

    /// The first plan that had the same result, if `setting` allows its reuse.
    fn earlier(&mut self, plan: &Plan, setting: &str) -> Option<Query> {
        let cx = self.cx;
        if !cx.settings.flag(setting) {
            return None;
        }
        let alike = self.seen.entry(outline(plan)).or_default();
        let Some(original) = alike.iter().find(|earlier| cx.same_result(earlier, plan)) else {
            alike.push(plan.clone());
            return None;
        };
        // A join's key holds the very same subquery as the sort and the shuffle that were made for it.
        (original != plan).then(|| Query(original.clone()))
    }
}

/// A quick digest that plans with the same result share.
fn outline(plan: &Plan) -> u64 {
    let types = plan.output().iter().map(|column| column.data_type());
    types.fold(plan.operator().index as u64, |so_far, data_type| crate::plan::digest((so_far, data_type)))
}
