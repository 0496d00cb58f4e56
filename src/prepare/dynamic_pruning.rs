//! `PlanDynamicPruningFilters`: a scan prunes its partitions by a join's keys, if the join broadcasts them anyway.

use super::subqueries::{Subqueries, replace_in_tree, with_plan};
use super::{Preparation, Purpose, Scope, over};
use crate::builtins::Context;
use crate::builtins::functions::properties::broadcast_table;
use crate::plan::expr::{Role, Subquery};
use crate::plan::view::BuildSide;
use crate::plan::{Builder, Expr, Exprs, Op, Plan, field, op};

pub fn plan(preparation: &Preparation, scope: Scope, plan: &Plan) -> Plan {
    let (cx, mut subqueries) = (preparation.cx, Subqueries::new(preparation, scope));
    replace_in_tree(cx, plan, &mut |expr, subquery| {
        let source = key_source(&mut subqueries, plan, subquery)?;
        Some(source.map_or(Expr::boolean(true), |source| with_plan(cx, expr, subquery, source)).as_pruning())
    })
}

/// For a pruning subquery, the plan that gives its keys, if one is worth running.
fn key_source(subqueries: &mut Subqueries, whole: &Plan, subquery: &Subquery) -> Option<Option<Plan>> {
    let (preparation, cx) = (subqueries.preparation, subqueries.preparation.cx);
    let Role::Pruning { build_keys, key_indices, only_in_broadcast } = &subquery.role else { return None };
    let build = Some(&subquery.plan).filter(|plan| plan.is_logical())?;
    let (label, keys) = (&format!("dynamicpruning#{}", subquery.id), build_keys);
    let indices = key_indices.iter().map(|index| *index as f64).collect();
    Some(if subqueries.adaptive {
        let (child, logical) = (&subqueries.prepared(subquery)?, &cx.describe(build));
        // It takes up a number like any other subquery, though it has no field for it.
        preparation.next_id();
        let (key_indices, only_in_broadcast) = (indices, *only_in_broadcast);
        Some(over(cx, op::SubqueryAdaptiveBroadcast { label, key_indices, only_in_broadcast, logical, keys, child }))
    } else if is_broadcast(cx, whole, &preparation.planned(build)?, keys) {
        let rows = &subqueries.prepared(subquery)?;
        let mode = &broadcast_table(rows, keys, false);
        let child = &over(cx, op::BroadcastExchange { mode, child: rows, id: preparation.next_id() });
        Some(over(cx, op::SubqueryBroadcast { label, id: preparation.next_id(), key_indices: indices, keys, child }))
    } else if *only_in_broadcast {
        None
    } else {
        let named = |key: &Expr| key.alias(cx.fresh_id(), key.to_string());
        let keys: &Exprs = &key_indices.iter().filter_map(|index| keys.get(*index)).map(named).collect();
        let distinct = over(cx, op::Aggregate { keys, results: keys, child: build });
        let child = &preparation.query(Purpose::Subquery, false, &preparation.planned(&distinct)?);
        Some(over(cx, op::Subquery { label, id: preparation.next_id(), child }))
    })
}

/// Whether some hash join in `whole` broadcasts the same rows as `rows`. AQE also compares the keys.
fn is_broadcast(cx: &Context, whole: &Plan, rows: &Plan, keys: &[Expr]) -> bool {
    let builds = |join: &Plan| {
        let side = usize::from(join.get(field::Build)? == BuildSide::BuildRight);
        let built = join.children().get(side)?;
        let same_keys = || cx.requirements(join)[side].distribution == broadcast_table(rows, keys, false);
        Some(cx.same_result(built, rows) && (!cx.settings.flag("spark.sql.adaptive.enabled") || same_keys()))
    };
    cx.settings.flag("spark.sql.exchange.reuse")
        && whole.walk().filter(|node| node.is(Op::BroadcastHashJoin)).any(|join| builds(join) == Some(true))
}
