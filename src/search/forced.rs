//! Applies the rewrites that say `force`, which replace what they match under either pick.

use super::rewriting::rewrites;
use super::soundness::conform;
use crate::builtins::Context;
use crate::dsl::Ask;
use crate::plan::{Builder, Plan, Value};
use crate::source::Problem;

pub fn forced(cx: &Context, plan: &Plan) -> Result<Plan, Problem> {
    let subject = Value::Plan(plan.clone());
    let firings = rewrites(cx, plan)
        .filter(|rule| rule.can_force())
        .flat_map(|rule| cx.fire(rule, &subject, Ask::Preferred, None));
    let winner = firings.filter(|firing| firing.standing.force.is_some()).min_by_key(|firing| firing.standing.force);
    let Some((rule, result)) = winner.as_ref().and_then(|firing| Some((firing.rule, firing.result.as_plan()?))) else {
        return cx.try_map_children(plan, |child| forced(cx, child));
    };
    within_result(cx, plan, &conform(cx, rule, plan, result)?)
}

/// Goes on beneath the nodes that a forced rewrite made, and seals those, so that no other rewrite undoes it.
fn within_result(cx: &Context, original: &Plan, node: &Plan) -> Result<Plan, Problem> {
    if original.walk().skip(1).any(|kept| kept == node) && node.origin().rule.is_none() {
        return forced(cx, node);
    }
    let rebuilt = cx.try_map_children(node, |child| within_result(cx, original, child))?;
    cx.seal([&rebuilt]);
    Ok(rebuilt)
}
