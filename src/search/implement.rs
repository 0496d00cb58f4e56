//! Runs the strategies on a class, for `cheapest`.

use std::cell::RefCell;
use std::rc::Rc;

use itertools::Itertools;

use super::first::precedence;
use super::seal::Seals;
use super::{explore, no_plan};
use crate::dsl::{Ask, Context, Rule, RuleKind};
use crate::memo::{Candidate, Memo};
use crate::plan::{Builder, Origin, Plan};

/// The candidates that cost may choose among for some of a class's `members`. Those that `first` took count, whatever their limits.
pub fn candidates<'c>(
    cx: &'c Context,
    memo: &RefCell<Memo<'c>>,
    seals: &Seals<'c>,
    members: &[Plan],
    ask: Ask,
) -> Vec<Rc<Candidate<'c>>> {
    if let Some(seal) = members.iter().find_map(|member| seals.nodes.get(&member.key())) {
        return vec![seal.candidate.clone()];
    }
    let taken = members.iter().filter_map(|member| seals.taken.get(&member.key())).cloned();
    let offered = taken.chain(members.iter().flat_map(|member| ask_strategies(cx, member, ask)).map(Rc::new));
    let mut found = offered.unique_by(|candidate| candidate.fragment.key()).collect_vec();
    let forcing =
        |candidate: &Rc<Candidate>| candidate.standing.force.map(|_| precedence(candidate.rule, candidate.standing));
    match found.iter().filter_map(forcing).min() {
        Some(strongest) => found.retain(|candidate| forcing(candidate) == Some(strongest)),
        None => found
            .extend(found.iter().flat_map(|candidate| variants(cx, candidate, ask)).map(Rc::new).collect::<Vec<_>>()),
    }
    found.iter().for_each(|candidate| memo.borrow_mut().offer(candidate));
    found
}

/// Users' strategies all have their say. Of those with an order, the first to answer is the last to be asked.
fn ask_strategies<'c>(cx: &'c Context, plan: &Plan, ask: Ask) -> impl Iterator<Item = Candidate<'c>> {
    let (mut found, mut answered) = (Vec::new(), None);
    for rule in cx.rules.rules_for(plan).filter(|rule| rule.kind == RuleKind::Strategy && !rule.retired) {
        if answered.is_some_and(|group| group != rule.group_rank) && !rule.can_force() {
            continue;
        }
        for firing in cx.fire(rule, &plan.clone().into(), ask, None) {
            let whole = |fragment: &&Plan| no_plan::require_columns(rule, plan, fragment).is_ok();
            if let Some(fragment) = firing.result.as_plan().filter(whole) {
                found.push(Candidate::new(rule, firing.standing, plan, fragment.clone()));
                answered = answered.or(rule.order.map(|_| rule.group_rank));
            }
        }
    }
    found.into_iter()
}

/// A rewrite of a physical pattern gives one more candidate: this one, rewritten wherever the pattern matches.
fn variants<'c>(cx: &'c Context, candidate: &Candidate<'c>, ask: Ask) -> Vec<Candidate<'c>> {
    let mut rules: Vec<&Rule> = Vec::new();
    for rule in candidate.nodes().flat_map(|node| explore::rewrites(cx, node)) {
        if rules.iter().all(|known| !std::ptr::eq(*known, rule)) {
            rules.push(rule);
        }
    }
    let rewritten = rules.into_iter().map(|rule| {
        candidate.fill(cx, std::iter::empty(), &mut |node| {
            let firings = cx.fire(rule, &node.clone().into(), ask, None);
            firings
                .first()
                .and_then(|firing| firing.result.as_plan())
                .map_or(node.clone(), |result| relink(cx, rule, result, &node))
        })
    });
    let changed = rewritten.filter(|fragment| *fragment != candidate.fragment);
    changed.map(|fragment| Candidate::new(candidate.rule, candidate.standing, &candidate.logical, fragment)).collect()
}

/// Links the nodes that a physical rewrite made to the logical node behind the one that it matched.
fn relink(cx: &Context, rule: &Rule, result: &Plan, matched: &Plan) -> Plan {
    if result.is_logical() || matched.children().contains(result) {
        return result.clone();
    }
    cx.rewritten.borrow_mut().insert(result.key(), rule.name.clone());
    let Origin { rule: maker, handle, .. } = result.origin().clone();
    let origin = Origin { rule: maker.or(Some(rule.name.clone())), handle, link: matched.origin().link.clone() };
    cx.map_children(result, |child| relink(cx, rule, child, matched)).with_origin(origin)
}
