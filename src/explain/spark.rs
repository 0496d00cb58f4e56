//! The text of Spark's `executedPlan`.

use super::tree::{self, Line};
use crate::builtins::Context;
use crate::plan::Plan;

pub fn spark(cx: &Context, plan: &Plan) -> String {
    let mut text = String::new();
    for Line { margin, stage, plan } in tree::lines(plan) {
        let stage = stage.map(|id| format!("*({id}) ")).unwrap_or_default();
        text.extend([&margin, &stage, &cx.describe(plan), "\n"]);
    }
    text
}
