//! Spark's `prepareForExecution`: what turns a chosen tree of operators into one that can run.

use crate::dsl::Context;
use crate::plan::Plan;
use crate::source::Problem;

/// Gives the unprepared physical plan of a logical subquery.
pub type PlanSubquery<'a> = &'a dyn Fn(&Plan) -> Result<Plan, Problem>;

pub fn prepare(_: &Context, physical: &Plan, _: PlanSubquery) -> Result<Plan, Problem> {
    Ok(physical.clone())
}

/// Puts the exchanges and sorts that one node requires above its children, which have theirs already.
pub fn enforce(_: &Context, node: Plan) -> Plan {
    node
}
