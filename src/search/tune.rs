//! The stage `tune`: rewrites of the physical operators that strategies give.

use itertools::Itertools;

use super::no_plan;
use super::rewriting::rewrites_at;
use crate::builtins::{Budget, Context};
use crate::dsl::{Ask, Rule, Stage};
use crate::memo::Candidate;
use crate::plan::{Builder, Name, Origin, Plan};

/// A candidate under each combination of the rewrites that fit it. Those that say `prefer` are part of every one.
pub fn variants<'c>(cx: &'c Context, candidate: &Candidate<'c>, ask: Ask, favoured: &[Name]) -> Vec<Candidate<'c>> {
    let rules = candidate.nodes().flat_map(|node| rewrites_at(cx, Stage::Tune, node));
    let mut rules = rules
        .sorted_by_key(|rule| (!rule.has_preference(), rule.position))
        .dedup_by(|one, other| one.position == other.position)
        .peekable();
    let mut variants = Vec::new();
    while let Some(rule) = rules.next_if(|rule| rule.has_preference()) {
        let latest = variants.last().unwrap_or(candidate);
        variants = rewritten(cx, latest, rule, Ask::Preferred.unless_favoured(rule, favoured))
            .map_or(variants, |next| vec![next]);
    }
    let most = if rules.peek().is_some() { cx.rules.budget(Budget::MostVariants) } else { 0 };
    let plain = variants.is_empty().then_some(candidate);
    for rule in rules {
        let known = plain.into_iter().chain(&variants).take(most.saturating_sub(variants.len()).max(1));
        let tuned =
            known.filter_map(|known| rewritten(cx, known, rule, ask.unless_favoured(rule, favoured))).collect_vec();
        variants.extend(tuned);
    }
    variants
}

/// The candidate with each match of a rewrite replaced by its first result, if that changes anything.
fn rewritten<'c>(cx: &'c Context, candidate: &Candidate<'c>, rule: &Rule, ask: Ask) -> Option<Candidate<'c>> {
    let fragment = candidate.fill(cx, std::iter::empty(), &mut |node| {
        let may_match = cx.rules.rules_for(&node).any(|own| own.position == rule.position);
        let firings = if may_match { cx.fire(rule, &node.clone().into(), ask, None) } else { Vec::new() };
        let result = firings.first().and_then(|firing| firing.result.as_plan());
        result.map_or(node.clone(), |result| relink(cx, rule, result, &node))
    });
    if fragment == candidate.fragment {
        return None;
    }
    if let Err(problem) = no_plan::require_columns(rule, &candidate.logical, &fragment) {
        cx.fail(|| problem);
    }
    Some(Candidate::new(candidate.rule, candidate.standing, &candidate.logical, fragment))
}

/// Links the nodes that a physical rewrite made to the logical node behind the one that it matched.
fn relink(cx: &Context, rule: &Rule, result: &Plan, matched: &Plan) -> Plan {
    if result.is_logical() || matched.children().contains(result) {
        return result.clone();
    }
    cx.credit(rule, [result]);
    let Origin { rule: maker, handle, .. } = result.origin().clone();
    let origin = Origin { rule: maker.or(Some(rule.name.clone())), handle, link: matched.origin().link.clone() };
    cx.map_children(result, |child| relink(cx, rule, child, matched)).with_origin(origin)
}
