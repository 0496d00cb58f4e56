//! `InsertAdaptiveSparkPlan`: which plans AQE takes over, and what it promises about their output.

use super::as_local_sort;
use crate::builtins::Context;
use crate::plan::expr::Flags;
use crate::plan::properties::{Distribution, Partitioning};
use crate::plan::view::ShuffleOrigin;
use crate::plan::{Expr, Plan, Trait, field, op};

/// AQE has nothing to decide in a plan that has only one stage.
pub fn applies(cx: &Context, plan: &Plan) -> bool {
    let ends_stage = |node: &Plan| {
        cx.is_a(node, Trait::Exchange)
            || cx.is_a(node, Trait::AdaptiveInput)
            || cx.requirements(node).iter().any(|required| required.distribution != Distribution::Unspecified)
    };
    let forced = cx.settings.flag("spark.sql.adaptive.forceApply");
    !cx.is_a(plan, Trait::OutsideAqe)
        && (forced || plan.flags().contains(Flags::SUBQUERY) || plan.walk().any(ends_stage))
}

/// The keys and the count of a hash shuffle that the user asked for.
pub fn user_repartition(plan: &Plan) -> Option<&Partitioning> {
    let partitioning = op::Exchange::of(plan)?.partitioning;
    let asked = matches!(plan.get(field::Origin)?, ShuffleOrigin::RepartitionByCol | ShuffleOrigin::RepartitionByNum);
    (asked && matches!(partitioning, Partitioning::Hash(..))).then_some(partitioning)
}

/// Whether the result has a user's partitioning on columns that it lacks. AQE could not restore that one.
pub fn hides_repartition(root: &Plan) -> bool {
    let mut projections = Vec::new();
    let mut node = root;
    while let Some(child) = node.child().filter(|_| node.is_plumbing() || as_local_sort(node).is_some()) {
        projections.extend(op::ProjectExec::of(node).map(|project| project.columns));
        node = child;
    }
    let is_lost = |key: &Expr| projections.iter().any(|columns| !columns.iter().any(|column| column.same_value(key)));
    user_repartition(node).is_some_and(|partitioning| partitioning.keys().iter().any(is_lost))
}
