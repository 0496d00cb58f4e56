//! Says why a logical node has no plan.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::builtins::Context;
use crate::dsl::{Rule, RuleKind};
use crate::plan::{Expr, Plan};
use crate::source::Problem;

const CLOSEST_RULES: usize = 5;

/// No rule gave a candidate. The rules that got furthest come first.
pub fn unplanned(cx: &Context, plan: &Plan) -> Problem {
    let strategies = cx.rules.rules_for(plan).filter(|rule| rule.kind == RuleKind::Strategy);
    let closest =
        strategies.filter_map(|rule| near_miss(cx, rule, plan)).sorted_by_key(|(progress, _)| Reverse(*progress));
    let lines = closest.take(CLOSEST_RULES).map(|(_, line)| line).join("\n");
    let problem = Problem::new(format!("no plan for {}", cx.describe(plan)));
    match lines.is_empty() {
        true => problem.help(format!("no strategy has a rule for {}", plan.name())),
        false => problem.help(format!("the rules that came closest:\n{lines}")),
    }
}

/// How many guards a rule passed, and what stopped it.
fn near_miss(cx: &Context, rule: &Rule, plan: &Plan) -> Option<(usize, String)> {
    let attempts = cx.attempts(rule, &plan.clone().into(), None);
    let furthest = attempts.iter().rev().max_by_key(|attempt| attempt.verdicts.len());
    let (progress, reason) = match furthest.map(|attempt| (attempt, attempt.verdicts.last())) {
        None if cx.rules.matches_any_operator(rule) => return None,
        _ if rule.retired => (usize::MAX, "it is disabled".to_owned()),
        Some((attempt, Some(verdict))) if attempt.outcome.is_none() => (attempt.verdicts.len(), verdict.to_string()),
        Some(_) => (usize::MAX, "it says `prefer never`".to_owned()),
        None => (0, format!("`{}` does not match", rule.body.pattern_span.text().split_whitespace().join(" "))),
    };
    Some((progress, format!("{} ({}): {reason}", rule.name, rule.span)))
}

pub fn forbidden(cx: &Context, plan: &Plan, rule: &Rule) -> Problem {
    let message = format!("no plan for {}: what could compute it is forbidden by `{}`", cx.describe(plan), rule.name);
    Problem::at(&rule.body.pattern_span, message).forbidden()
}

/// Refuses a rule's result that lacks a column of the plan that it stands for.
pub fn require_columns(rule: &Rule, original: &Plan, result: &Plan) -> Result<(), Problem> {
    let lacks = |column: &&Expr| !result.columns().holds(column);
    if result.has_columns_of(original) {
        return Ok(());
    }
    match original.output().iter().find(lacks) {
        Some(missing) => Err(malformed(rule, &format!("that lacks the column {missing}"))),
        None => Ok(()),
    }
}

/// `flaw` completes "a plan ...".
pub fn malformed(rule: &Rule, flaw: &str) -> Problem {
    let place = rule.result.as_ref().map_or(&rule.span, |result| &result.span);
    Problem::at(place, format!("{} gives a plan {flaw}", rule.name))
}
