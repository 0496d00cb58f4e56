//! `--pick cheapest`, and the list of the best candidates.

use std::cell::RefCell;
use std::ops::Add;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::explore::Explorer;
use super::extract::{Extractor, Winner};
use super::first::Rules;
use super::memory::Held;
use super::{Choice, Moment, Planned, Search};
use crate::plan::Plan;
use crate::source::Problem;

/// The most candidates that can be listed.
pub const MAX_CANDIDATES: usize = 1000;

/// A whole plan and its cost. Its `executed` plan is as at run time, when AQE has settled pruning and reuse.
#[derive(Debug, Clone)]
pub struct Priced<'c> {
    pub planned: Planned<'c>,
    /// In seconds. A reused exchange or subquery counts once.
    pub cost: f64,
}

#[derive(Debug, Clone)]
pub struct Listed<'c> {
    pub priced: Priced<'c>,
    pub is_sparks: bool,
    /// Whether `cheapest` takes it. That is not the first of the list if its gain over Spark's plan is in doubt.
    pub is_picked: bool,
}

impl<'c> Search<'c> {
    pub(super) fn cheapest(&self) -> Result<Planned<'c>, Problem> {
        let (incumbent, rivals) = self.contenders(1)?;
        self.prepare_again(&self.judge(incumbent.as_ref(), rivals.first())?.planned, Moment::Planning)
    }

    /// Up to `most` distinct plans in cost order. Spark's own is always among them.
    pub fn top(&self, most: usize) -> Result<Vec<Listed<'c>>, Problem> {
        let most = most.clamp(1, MAX_CANDIDATES);
        let sparks = self.first(Rules::sparks(self.cx), Moment::Running).ok().map(|planned| self.priced(planned));
        let (incumbent, best) = self.contenders(1)?;
        let pinned = self.pinned().cloned().and_then(Result::ok).map(|planned| self.priced(planned));
        // Equal for plans that differ only in their ids.
        let identity = |priced: &Priced| self.cx.canonical.of(&priced.planned.executed);
        let picked = identity(pinned.as_ref().map_or_else(|| self.judge(incumbent.as_ref(), best.first()), Ok)?);
        // Different choices can prepare to one plan, so more are drawn until there are enough or no more.
        let mut drawn = 2 * most;
        let mut all = loop {
            let rivals = self.contenders(drawn)?.1;
            let exhausted = rivals.len() < drawn || drawn > 32 * most;
            let distinct = sparks
                .iter()
                .chain(&pinned)
                .chain(&incumbent)
                .chain(&best)
                .chain(&rivals)
                .unique_by(|priced| identity(priced));
            let distinct = distinct.cloned().sorted_by(|one, other| one.cost.total_cmp(&other.cost)).collect_vec();
            if exhausted || distinct.len() > most + 1 {
                break distinct;
            }
            drawn *= 2;
        };
        let is_sparks = |priced: &Priced| sparks.as_ref().is_some_and(|sparks| identity(sparks) == identity(priced));
        let mut room = most - usize::from(sparks.is_some());
        all.retain(|priced| is_sparks(priced) || room.checked_sub(1).inspect(|left| room = *left).is_some());
        let listed = |priced: Priced<'c>| Listed {
            is_sparks: is_sparks(&priced),
            is_picked: identity(&priced) == picked,
            priced,
        };
        Ok(all.into_iter().map(listed).collect())
    }

    /// What a plan costs as it will run.
    pub fn price(&self, planned: &Planned<'c>) -> Result<Priced<'c>, Problem> {
        self.prepare_again(planned, Moment::Running).map(|planned| self.priced(planned))
    }

    fn priced(&self, planned: Planned<'c>) -> Priced<'c> {
        let cost = planned.nodes().into_iter().map(|node| self.cx.cost(node)).sum();
        Priced { cost, planned }
    }

    /// What `first` takes under the rules in force, if it can take anything, and the `most` best that the search finds.
    fn contenders(&self, most: usize) -> Result<(Option<Priced<'c>>, Vec<Priced<'c>>), Problem> {
        let incumbent = self.first(Rules::InForce, Moment::Running);
        let (seals, favoured) = (self.seals(incumbent.as_ref())?, &self.demands.favoured);
        let extractor = RefCell::new(Extractor::new(self.cx, &self.memo, &seals, &self.root, most).favouring(favoured));
        let winners = |query: &Plan| -> Result<Vec<Rc<Winner<'c>>>, Problem> {
            let answer = self.answer(query, Rules::InForce)?;
            if self.explored.borrow_mut().insert(answer.key()) {
                Explorer::new(self.cx, &self.memo, &self.orders).favouring(favoured).explore(&answer)?;
            }
            Ok(extractor.borrow_mut().winners(&answer))
        };
        let mut rivals = Vec::new();
        for winner in winners(&self.root)? {
            let choice = winner.choice(self.cx, &|_| None);
            // Dynamic pruning survives only if its copy of a build side is planned just as the join's is.
            let in_main_query = |hole: &Plan| self.chosen_for(&choice, hole);
            let held = RefCell::new(HashMap::default());
            let subquery = |query: &Plan| {
                let best = winners(query)?.into_iter().next().ok_or_else(|| Problem::new("no plan for a subquery"))?;
                held.borrow_mut().insert(query.key(), best.held.lasting());
                Ok(best.choice(self.cx, &in_main_query))
            };
            let planned = self.finish(choice.clone(), &subquery, Moment::Running).ok();
            let fits = held.into_inner().into_values().fold(winner.held, Held::add).fits(self.cx);
            rivals.extend(planned.filter(|_| fits).map(|planned| self.priced(planned)));
        }
        if favoured.is_empty() {
            rivals.sort_by(|one, other| one.cost.total_cmp(&other.cost));
        }
        self.cx.check()?;
        match incumbent {
            Err(problem) if rivals.is_empty() => Err(problem),
            incumbent => Ok((incumbent.ok().map(|planned| self.priced(planned)), rivals)),
        }
    }

    fn chosen_for(&self, choice: &Rc<Choice<'c>>, plan: &Plan) -> Option<Rc<Choice<'c>>> {
        let memo = self.memo.borrow();
        let class = memo.class_of(plan)?;
        let mut inputs = choice.walk().flat_map(|parent| &parent.inputs);
        inputs.find(|input| memo.class_of(&input.candidate.logical) == Some(class)).cloned()
    }

    /// Leaves the incumbent only for a gain that would survive errors in the estimates behind the rival's new work.
    fn judge<'p>(
        &self,
        incumbent: Option<&'p Priced<'c>>,
        rival: Option<&'p Priced<'c>>,
    ) -> Result<&'p Priced<'c>, Problem> {
        let (Some(incumbent), Some(rival)) = (incumbent, rival) else {
            return incumbent.or(rival).ok_or_else(|| Problem::new("no plan for the query"));
        };
        let work = |node: &Plan| (node.shape(), self.cx.cost(node).to_bits());
        let doubt = |plan: &Priced, other: &Priced| -> f64 {
            let common: HashSet<_> = other.planned.nodes().into_iter().map(work).collect();
            let own = plan.planned.nodes().into_iter().filter(|node| !common.contains(&work(node)));
            own.map(|node| self.cx.cost(node) * (1.0 - self.cx.confidence(node))).sum()
        };
        let is_better = rival.cost < incumbent.cost
            && self.cx.hooks().worth_switching(
                incumbent.cost,
                rival.cost,
                doubt(incumbent, rival),
                doubt(rival, incumbent),
            );
        Ok(if is_better || !self.demands.favoured.is_empty() { rival } else { incumbent })
    }
}
