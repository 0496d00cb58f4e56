//! What every stage of rewriting shares.

use crate::builtins::Context;
use crate::dsl::{Rule, Stage};
use crate::plan::Plan;

/// The rewrites in force whose patterns may match a node.
pub fn rewrites<'c>(cx: &'c Context, node: &Plan) -> impl Iterator<Item = &'c Rule> {
    cx.rules.rules_for(node).filter(|rule| rule.stage.is_some() && !rule.retired)
}

pub fn rewrites_at<'c>(cx: &'c Context, stage: Stage, node: &Plan) -> impl Iterator<Item = &'c Rule> {
    rewrites(cx, node).filter(move |rule| rule.stage == Some(stage))
}

/// Records that a rule made those nodes of its result that were not known before.
pub fn credit(cx: &Context, rule: &Rule, result: &Plan, is_known: impl Fn(&Plan) -> bool) {
    cx.credit(rule, result.walk_until(&is_known).filter(|node| !is_known(node)));
}
