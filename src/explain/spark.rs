//! The text of Spark's `executedPlan`.

use crate::dsl::Context;
use crate::plan::Plan;

pub fn spark(cx: &Context, plan: &Plan) -> String {
    let below = plan.children().iter().map(|child| spark(cx, child)).collect::<String>();
    format!("{}\n{}", cx.describe(plan), below.lines().map(|line| format!("   {line}\n")).collect::<String>())
}
