//! Runs the strategies on a class, for `cheapest`.

use std::rc::Rc;

use itertools::Itertools;

use super::first::precedence;
use super::seal::Seals;
use super::{no_plan, tune};
use crate::builtins::Context;
use crate::dsl::{Ask, RuleKind};
use crate::memo::{Candidate, ClassId, Memo};
use crate::plan::{Name, Plan, digest};

/// Which candidates to find.
#[derive(Clone, Copy, Hash)]
pub struct Wanted<'a> {
    pub ask: Ask,
    /// Whether to keep those of which the hook `is_long_shot` holds, where a plan has others.
    pub long_shots: bool,
    /// Whether to plan the members that normalizing has replaced, where a class has others.
    pub outdated: bool,
    /// The rewrites that fire wherever they are correct.
    pub favoured: &'a [Name],
}

impl Wanted<'_> {
    pub const USUAL: Self = Self { ask: Ask::Permitted, long_shots: true, outdated: true, favoured: &[] };
}

/// Gives a class its candidates, unless it has them.
pub fn implement<'c>(cx: &'c Context, memo: &mut Memo<'c>, seals: &Seals<'c>, class: ClassId, wanted: Wanted) {
    if !memo.is_implemented(class, digest(wanted)) {
        let is_current = |member: &&Plan| wanted.outdated || !memo.outdated.contains(&member.key());
        let has_current = memo[class].members().any(|member| is_current(&member));
        let members = memo[class].members().filter(|member| !has_current || is_current(member)).collect_vec();
        let found = candidates(cx, seals, &members, wanted);
        memo.implement(class, digest(wanted), found);
    }
}

/// Those that `first` took count, whatever their limits.
fn candidates<'c>(cx: &'c Context, seals: &Seals<'c>, members: &[&Plan], wanted: Wanted) -> Vec<Rc<Candidate<'c>>> {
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
            found.extend(
                found
                    .iter()
                    .flat_map(|candidate| tune::variants(cx, candidate, wanted.ask, wanted.favoured))
                    .map(Rc::new)
                    .collect_vec(),
            );
        }
    }
    found
}

fn drop_long_shots(cx: &Context, found: &mut Vec<Rc<Candidate>>) {
    let is_likely = |candidate: &&Rc<Candidate>| !cx.hooks().is_long_shot(&candidate.fragment);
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
