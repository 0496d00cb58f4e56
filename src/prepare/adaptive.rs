//! `InsertAdaptiveSparkPlan`: which plans AQE takes over, and what it promises about their output.

use super::is_local_sort;
use crate::builtins::Context;
use crate::plan::expr::Flags;
use crate::plan::properties::{Distribution, Partitioning};
use crate::plan::{Expr, Plan, Value};

/// AQE has nothing to decide in a plan that has only one stage.
pub fn applies(cx: &Context, plan: &Plan) -> bool {
    let ends_stage = |node: &Plan| {
        cx.is_a(node, "exchange")
            || cx.is_a(node, "adaptive_input")
            || cx.requirements(node).iter().any(|required| required.distribution != Distribution::Unspecified)
    };
    let forced = cx.settings.flag("spark.sql.adaptive.forceApply");
    !cx.is_a(plan, "outside_aqe") && (forced || plan.flags().contains(Flags::SUBQUERY) || plan.walk().any(ends_stage))
}

/// The keys and the count of a hash shuffle that the user asked for.
pub fn user_repartition(plan: &Plan) -> Option<&Partitioning> {
    let asked = plan.is("Exchange") && plan.field("origin").as_str()?.starts_with("REPARTITION");
    match plan.field("partitioning") {
        Value::Partitioning(hash @ Partitioning::Hash(..)) if asked => Some(hash),
        _ => None,
    }
}

/// Whether the result has a user's partitioning on columns that it lacks. AQE could not restore that one.
pub fn hides_repartition(root: &Plan) -> bool {
    let mut projections = Vec::new();
    let mut node = root;
    while let Some(child) =
        node.child().filter(|_| node.is("ProjectExec") || node.is("FilterExec") || is_local_sort(node))
    {
        projections.extend(node.is("ProjectExec").then(|| node.exprs("columns")));
        node = child;
    }
    let is_lost = |key: &Expr| projections.iter().any(|columns| !columns.iter().any(|column| column.same_value(key)));
    user_repartition(node).is_some_and(|partitioning| partitioning.keys().iter().any(is_lost))
}
