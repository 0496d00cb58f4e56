//! The dynamic-programming table: for each set of inputs, its estimate and the best ways to join it.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::region::Region;
use super::{Set, members, only, within};
use crate::builtins::{Context, JoinInput};
use crate::facts::estimate::Estimate;
use crate::facts::proof::Proof;
use crate::plan::readings::KeyPair;
use crate::plan::{Expr, JoinType};

#[derive(Clone, Copy)]
pub struct Way {
    pub left: Set,
    pub right: Set,
    /// Of this join and all beneath it.
    cost: f64,
}

struct Joined {
    estimate: Arc<Estimate>,
    proof: Arc<Proof>,
    summary: JoinInput,
    /// Best first. A single input has none.
    ways: Vec<Way>,
}

pub struct Table<'a> {
    cx: &'a Context,
    region: &'a Region,
    /// The ways to keep for the whole region. A part of it keeps one.
    keep: usize,
    sets: HashMap<Set, Joined>,
}

impl<'a> Table<'a> {
    pub fn new(cx: &'a Context, region: &'a Region, keep: usize) -> Self {
        let mut table = Self { cx, region, keep: keep.max(1), sets: HashMap::default() };
        for (position, input) in region.inputs.iter().enumerate() {
            let (estimate, proof) = (cx.facts.estimate(&input.plan), cx.facts.proof(&input.plan));
            let summary = cx.hooks().join_input(&input.plan);
            table.sets.insert(1 << position, Joined { estimate, proof, summary, ways: Vec::new() });
        }
        table
    }

    /// The best ways to join everything.
    pub fn ways(&self) -> &[Way] {
        self.sets.get(&self.region.all()).map_or(&[], |joined| &joined.ways)
    }

    pub fn best(&self, set: Set) -> Option<&Way> {
        self.sets.get(&set)?.ways.first()
    }

    pub fn consider(&mut self, one: Set, other: Set) {
        let to_beat = self.sets.get(&(one | other)).and_then(|joined| joined.ways.get(self.kept_for(one | other) - 1));
        if to_beat.is_none_or(|way| way.cost > self.cost(one) + self.cost(other))
            && let Some(way) = self.weigh(one, other, false)
        {
            self.record(way);
        }
    }

    /// Makes this the only way to join two sets, if it is valid.
    pub fn impose(&mut self, one: Set, other: Set) -> Option<()> {
        let way = self.weigh(one, other, true)?;
        self.sets.get_mut(&(one | other)).map(|joined| joined.ways = vec![way])
    }

    /// Joins everything twice: always making the cheapest join on offer, and then the one with the fewest rows. The
    /// first is blind to a dear join that would make all later ones cheap.
    pub fn join_greedily(&mut self) {
        self.join_by(|table, way| way.cost - table.cost(way.left) - table.cost(way.right));
        self.join_by(|table, way| table.sets[&(way.left | way.right)].estimate.rows);
    }

    /// Keeps making the join that ranks lowest, and a cross product only when there is no other.
    fn join_by(&mut self, rank: impl Fn(&Self, &Way) -> f64) {
        let mut parts: Vec<Set> = members(self.region.all()).map(|input| 1 << input).collect();
        let mut offers: HashMap<(Set, Set, bool), Option<Way>> = HashMap::default();
        while parts.len() > 1 {
            let mut best = |crossing: bool| {
                let pairs = parts.iter().copied().array_combinations();
                let offered = pairs.filter_map(|[one, other]| {
                    let way =
                        (*offers.entry((one, other, crossing)).or_insert_with(|| self.weigh(one, other, crossing)))?;
                    Some((rank(self, &way), way))
                });
                offered.min_by(|(one, _), (other, _)| one.total_cmp(other)).map(|(_, way)| way)
            };
            let Some(way) = best(false).or_else(|| best(true)) else { return };
            self.record(way);
            parts.retain(|part| part & (way.left | way.right) == 0);
            parts.push(way.left | way.right);
        }
    }

    fn record(&mut self, way: Way) {
        let keep = self.kept_for(way.left | way.right);
        if let Some(joined) = self.sets.get_mut(&(way.left | way.right)) {
            joined.ways.insert(joined.ways.partition_point(|known| known.cost <= way.cost), way);
            joined.ways.truncate(keep);
        }
    }

    fn kept_for(&self, set: Set) -> usize {
        if set == self.region.all() { self.keep } else { 1 }
    }

    fn cost(&self, set: Set) -> f64 {
        self.best(set).map_or(0.0, |way| way.cost)
    }

    /// Prices the join of two sets, if it is valid. Unless `crossing`, some condition must tie them together.
    fn weigh(&mut self, one: Set, other: Set, crossing: bool) -> Option<Way> {
        let input = |set: Set| only(set).map(|input| &self.region.inputs[input]);
        let is_attached = |set: Set| input(set).is_some_and(|input| input.attachment.is_some());
        // Otherwise the side written first stays on the left, so that an order that is already there is recognised.
        let in_order = is_attached(other) || !is_attached(one) && one.trailing_zeros() < other.trailing_zeros();
        let (left, right) = if in_order { (one, other) } else { (other, one) };
        let is_ready = |side: Set, partner: Set| match input(side) {
            Some(input) => within(input.needs, partner),
            None => self.best(side).is_some(),
        };
        if is_attached(left) || !is_ready(left, right) || !is_ready(right, left) {
            return None;
        }
        let attachment = input(right).and_then(|input| input.attachment.as_ref());
        let join_type = attachment.map_or(JoinType::Inner, |attachment| attachment.join_type);
        let keyed = attachment.is_some() || self.region.has_keys(left, right);
        if !keyed && !crossing && self.region.newly_testable(left, right).next().is_none() {
            return None;
        }
        if !self.sets.contains_key(&(left | right)) {
            let joined = self.estimate(left, right, join_type);
            self.sets.insert(left | right, joined);
        }
        let [one, other, both] = [left, right, left | right].map(|set| &self.sets[&set].summary);
        let own = self.cx.hooks().rough_join_cost(one, other, both, join_type, keyed);
        Some(Way { left, right, cost: own + self.cost(left) + self.cost(right) })
    }

    fn estimate(&self, left: Set, right: Set, join_type: JoinType) -> Joined {
        let (region, estimator, set) = (self.region, self.cx.facts.estimator(), left | right);
        let mut tests = region.newly_testable(left, right).map(|predicate| predicate.expr.clone()).collect_vec();
        let conjuncts = match only(right).and_then(|input| region.inputs[input].attachment.as_ref()) {
            Some(attachment) => attachment.condition.iter().flat_map(Expr::conjuncts).collect(),
            None => [region.keys(left, right), std::mem::take(&mut tests)].concat(),
        };
        let (keys, residual): (Vec<KeyPair>, Vec<Expr>) = conjuncts
            .into_iter()
            .map(|conjunct| region.key_pair(&conjunct, left, right).ok_or(conjunct))
            .partition_result();
        let (left, right) = (&self.sets[&left], &self.sets[&right]);
        let mut proof = left.proof.join(&right.proof, join_type, &keys);
        let mut estimate = estimator.join(&left.estimate, &right.estimate, join_type, &keys, &residual).within(&proof);
        if !tests.is_empty() {
            proof = proof.filter(&tests);
            estimate = estimator.filter(&estimate, &tests).within(&proof);
        }
        let columns = members(set).flat_map(|input| region.inputs[input].plan.output().iter());
        let carried = columns.filter(|column| column.id().is_some_and(|id| region.is_pending(id, set))).collect_vec();
        let width: f64 =
            carried.iter().filter_map(|column| estimate.column(column.id()?)).map(|values| values.width).sum();
        let [most_rows, most_bytes] =
            [proof.most_rows(), proof.most_bytes(carried)].map(|most| most.map(|most| most as f64));
        let summary = self.cx.hooks().joined_input(estimate.rows, width, most_rows, most_bytes);
        Joined { estimate: estimate.into(), proof: proof.into(), summary, ways: Vec::new() }
    }
}
