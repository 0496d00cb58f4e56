//! Checks a plan against the rules' `expect` declarations.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::builtins::Context;
use crate::dsl::{Ask, Rule};
use crate::explain::candidates::decision;
use crate::explain::counted;
use crate::search::Planned;

/// A message for each expectation that the plan does not meet.
pub fn unmet<'a>(cx: &'a Context, planned: &'a Planned) -> impl Iterator<Item = String> + 'a {
    cx.rules.active().filter_map(move |rule| check(cx, planned, rule, rule.expected.as_ref()?))
}

fn check(cx: &Context, planned: &Planned, rule: &Rule, expected: &RangeInclusive<u32>) -> Option<String> {
    let nodes = planned.nodes();
    let matching = nodes.iter().filter(|node| !cx.fire(rule, &(**node).clone().into(), Ask::Valid, None).is_empty());
    let matching = matching.map(|node| decision(cx, node)).collect_vec();
    let count = u32::try_from(matching.len()).unwrap_or(u32::MAX);
    let near_misses = nodes.iter().flat_map(|node| {
        let attempts = cx.attempts(rule, &(*node).clone().into(), None).into_iter();
        let refusals = attempts.filter_map(|mut attempt| attempt.verdicts.pop().filter(|_| attempt.outcome.is_none()));
        refusals.map(|verdict| format!("not {}: {verdict}", decision(cx, node)))
    });
    let evidence = match expected.contains(&count) {
        true => return None,
        false if count < *expected.start() => matching.into_iter().chain(near_misses).collect_vec(),
        false => matching,
    };
    let declared = rule.span.one_line();
    let head = declared.split('{').next().unwrap_or_default().trim_end();
    let evidence = evidence.iter().map(|line| format!("\n  {line}")).join("");
    Some(format!("{}: `{head}` fails: found {}{evidence}", rule.span, counted(count as usize, "node")))
}
