//! Runs the strategies on a class, for `cheapest`.

use std::cell::RefCell;
use std::rc::Rc;

use itertools::Itertools;

use super::first::precedence;
use super::seal::Seals;
use super::{explore, no_plan};
use crate::dsl::{Ask, Context, Hook, Rule, RuleKind};
use crate::memo::{Candidate, Memo};
use crate::plan::{Builder, Name, Origin, Plan};

/// Which candidates to find.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub ask: Ask,
    /// Whether to keep those that the rules call long shots, where a plan has others.
    pub long_shots: bool,
    /// The rewrites that fire wherever they are correct.
    pub favoured: &'a [Name],
}

impl Wanted<'_> {
    pub const USUAL: Self = Self { ask: Ask::Permitted, long_shots: true, favoured: &[] };
}

/// The candidates that cost may choose among for some of a class's `members`. Those that `first` took count, whatever
/// their limits.
pub fn candidates<'c>(
    cx: &'c Context,
    memo: &RefCell<Memo<'c>>,
    seals: &Seals<'c>,
    members: &[Plan],
    wanted: Wanted,
) -> Vec<Rc<Candidate<'c>>> {
    if let Some(seal) = members.iter().find_map(|member| seals.nodes.get(&member.key())) {
        return vec![seal.candidate.clone()];
    }
    let taken = members.iter().filter_map(|member| seals.taken.get(&member.key())).cloned();
    let offered =
        taken.chain(members.iter().flat_map(|member| ask_strategies(cx, seals, member, wanted.ask)).map(Rc::new));
    let mut found = offered.unique_by(|candidate| candidate.fragment.key()).collect_vec();
    let forcing =
        |candidate: &Rc<Candidate>| candidate.standing.force.map(|_| precedence(candidate.rule, candidate.standing));
    match found.iter().filter_map(forcing).min() {
        Some(strongest) => found.retain(|candidate| forcing(candidate) == Some(strongest)),
        None => {
            if !wanted.long_shots {
                drop_long_shots(cx, &mut found);
            }
            found.extend(found.iter().flat_map(|candidate| variants(cx, candidate, wanted)).map(Rc::new).collect_vec());
        }
    }
    found.iter().for_each(|candidate| memo.borrow_mut().offer(candidate));
    found
}

fn drop_long_shots(cx: &Context, found: &mut Vec<Rc<Candidate>>) {
    let is_likely =
        |candidate: &&Rc<Candidate>| !cx.call(Hook::IsLongShot, [candidate.fragment.clone().into()]).is_true();
    let likely = found.iter().filter(is_likely).cloned().collect_vec();
    found.retain(|candidate| {
        let mut rivals = likely.iter().filter(|rival| rival.logical == candidate.logical).peekable();
        rivals.peek().is_none() || rivals.any(|rival| Rc::ptr_eq(rival, candidate))
    });
}

/// Users' strategies all have their say. Of those with an order, the first to answer is the last to be asked.
fn ask_strategies<'c>(cx: &'c Context, seals: &Seals, plan: &Plan, ask: Ask) -> Vec<Candidate<'c>> {
    let (mut found, mut answered) = (Vec::new(), None);
    for rule in cx.rules.rules_for(plan).filter(|rule| rule.kind == RuleKind::Strategy && !rule.retired) {
        if answered.is_some_and(|group| group != rule.group_rank) && !rule.can_force() {
            continue;
        }
        for firing in cx.fire(rule, &plan.clone().into(), ask, None) {
            let whole = |fragment: &&Plan| no_plan::require_columns(rule, plan, fragment).is_ok();
            let candidate = firing
                .result
                .as_plan()
                .filter(whole)
                .map(|found| Candidate::new(rule, firing.standing, plan, found.clone()));
            if let Some(candidate) = candidate.filter(|found| !found.holes.is_empty() || seals.allows_scan(cx, plan)) {
                found.push(candidate);
                answered = answered.or(rule.order.map(|_| rule.group_rank));
            }
        }
    }
    found
}

/// A rewrite of a physical pattern gives one more candidate: this one, rewritten wherever the pattern matches.
/// Those that say `prefer` are applied together, and the others start from their result.
fn variants<'c>(cx: &'c Context, candidate: &Candidate<'c>, wanted: Wanted) -> Vec<Candidate<'c>> {
    let rules = candidate.nodes().flat_map(|node| explore::rewrites(cx, node));
    let (sure, tried): (Vec<_>, Vec<_>) =
        rules.unique_by(|rule| std::ptr::from_ref(*rule)).partition(|rule| rule.has_preference());
    let improve = |best: Option<Candidate<'c>>, rule| {
        rewritten(cx, best.as_ref().unwrap_or(candidate), rule, Ask::Preferred.unless_favoured(rule, wanted.favoured))
            .or(best)
    };
    let improved = sure.into_iter().fold(None, improve);
    let base = improved.as_ref().unwrap_or(candidate);
    let others = tried
        .into_iter()
        .filter_map(|rule| rewritten(cx, base, rule, wanted.ask.unless_favoured(rule, wanted.favoured)))
        .collect_vec();
    improved.into_iter().chain(others).collect()
}

fn rewritten<'c>(cx: &'c Context, candidate: &Candidate<'c>, rule: &Rule, ask: Ask) -> Option<Candidate<'c>> {
    let fragment = candidate.fill(cx, std::iter::empty(), &mut |node| {
        let firings = cx.fire(rule, &node.clone().into(), ask, None);
        let result = firings.first().and_then(|firing| firing.result.as_plan());
        result.map_or(node.clone(), |result| relink(cx, rule, result, &node))
    });
    if let Err(problem) = no_plan::require_columns(rule, &candidate.logical, &fragment) {
        cx.fail(|| problem);
    }
    (fragment != candidate.fragment)
        .then(|| Candidate::new(candidate.rule, candidate.standing, &candidate.logical, fragment))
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
