//! `PlanDynamicPruningFilters`: a scan prunes its partitions by a join's keys, if the join broadcasts them anyway.

use super::subqueries::{Subqueries, replace_in_tree, with_plan};
use super::{Preparation, Purpose, Scope, over};
use crate::builtins::Context;
use crate::builtins::functions::properties::broadcast_table;
use crate::plan::expr::{Role, Subquery};
use crate::plan::{Builder, Expr, Plan, Value};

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
    let source = |name, child: &Plan| {
        let fields = [
            ("label", format!("dynamicpruning#{}", subquery.id).into()),
            ("id", preparation.next_id()),
            ("keys", build_keys.clone().into()),
            ("key_indices", Value::list(key_indices.iter().map(|index| Value::Number(*index as f64)))),
            ("only_in_broadcast", (*only_in_broadcast).into()),
            ("logical", cx.describe(build).into()),
        ];
        over(cx, name, child, fields)
    };
    Some(if subqueries.adaptive {
        Some(source("SubqueryAdaptiveBroadcast", &subqueries.prepared(subquery)?))
    } else if is_broadcast(cx, whole, &preparation.planned(build)?, build_keys) {
        let rows = subqueries.prepared(subquery)?;
        let fields = [("mode", broadcast_table(&rows, build_keys, false).into()), ("id", preparation.next_id())];
        Some(source("SubqueryBroadcast", &over(cx, "BroadcastExchange", &rows, fields)))
    } else if *only_in_broadcast {
        None
    } else {
        let named = |key: &Expr| key.alias(cx.fresh_id(), key.to_string());
        let keys = Value::Exprs(key_indices.iter().filter_map(|index| build_keys.get(*index)).map(named).collect());
        let distinct = over(cx, "Aggregate", build, [("keys", keys.clone()), ("results", keys)]);
        Some(source("Subquery", &preparation.query(Purpose::Subquery, false, &preparation.planned(&distinct)?)))
    })
}

/// Whether some hash join in `whole` broadcasts the same rows as `rows`. AQE also compares the keys.
fn is_broadcast(cx: &Context, whole: &Plan, rows: &Plan, keys: &[Expr]) -> bool {
    let builds = |join: &Plan| {
        let side = usize::from(join.field("build").as_str()? == "BuildRight");
        let built = join.children().get(side)?;
        let same_keys = || cx.requirements(join)[side].distribution == broadcast_table(rows, keys, false);
        Some(cx.same_result(built, rows) && (!cx.settings.flag("spark.sql.adaptive.enabled") || same_keys()))
    };
    cx.settings.flag("spark.sql.exchange.reuse")
        && whole.walk().filter(|node| node.is("BroadcastHashJoin")).any(|join| builds(join) == Some(true))
}
