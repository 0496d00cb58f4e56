//! Finds the parts of a query that must be planned as `first` plans them, however cheap another way looks.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::layout::{complete, flows_into, layout};
use super::{Choice, Planned};
use crate::builtins::{Context, Hooks};
use crate::memo::Candidate;
use crate::plan::expr::Flags;
use crate::plan::properties::Partitioning;
use crate::plan::{Expr, Op, Plan, digest};

/// A logical node that keeps its candidate. No rewrite replaces it or looks through it.
pub struct Seal<'c> {
    pub candidate: Rc<Candidate<'c>>,
    /// The [`layout`] that it must go on delivering, if something above can observe that.
    pub layout: Option<u64>,
}

#[derive(Default)]
pub struct Seals<'c> {
    /// By the logical node's key.
    pub nodes: HashMap<u64, Seal<'c>>,
    /// All that `first` took, sealed or not, by the logical node's key. No `limit` applies to them.
    pub taken: HashMap<u64, Rc<Candidate<'c>>>,
    /// The [`reading`] of each of its scans.
    readings: HashSet<u64>,
}

impl Seals<'_> {
    /// Whether one scan that stands for all of `plan` would get the rows that a scan of `first`'s gets.
    pub fn allows_scan(&self, cx: &Context, plan: &Plan) -> bool {
        self.taken.get(&plan.key()).is_some_and(|taken| taken.holes.is_empty())
            || reading(cx, plan).is_none_or(|reading| self.readings.contains(&reading))
    }
}

/// A digest of a scan's table, and of whatever in the scan can change the rows that the table gives it.
fn reading(cx: &Context, scan: &Plan) -> Option<u64> {
    let deciding = cx.hooks().deciding_reads(scan)?;
    Some(digest((scan.first_leaf(), deciding.iter().map(Expr::meaning).sorted().dedup().collect_vec())))
}

/// Whether the search could change nothing in a query, as in one that takes any few rows.
pub fn is_all_sealed(cx: &Context, query: &Plan) -> bool {
    let mut top =
        std::iter::successors(Some(query), |node| node.child().filter(|_| node.is(Op::Project) || node.is(Op::Filter)));
    !query.flags().contains(Flags::SUBQUERY) && top.any(|node| cx.hooks().observes_order(node))
}

/// What an operator above can tell about how a plan's rows were computed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Observed {
    Nothing,
    /// How they are partitioned and sorted. A shuffle hides what lies beneath it.
    Layout,
    /// The order in which they arrive, which everything beneath affects.
    Order,
}

pub fn seals<'c>(cx: &'c Context, first: &Planned<'c>, shows_partitions: bool) -> Seals<'c> {
    let mut sealer = Sealer { cx, seals: Seals::default(), enforced: HashMap::default() };
    first.subqueries.values().for_each(|choice| sealer.visit(choice, Observed::Nothing));
    sealer.visit(&first.choice, if shows_partitions { Observed::Layout } else { Observed::Nothing });
    cx.note_first_joins(
        first.choices().flat_map(|choice| choice.candidate.nodes()).filter(|node| node.children().len() == 2),
    );
    cx.seal(sealer.seals.nodes.values().map(|seal| &seal.candidate.logical));
    sealer.seals
}

struct Sealer<'c> {
    cx: &'c Context,
    seals: Seals<'c>,
    enforced: HashMap<u64, Plan>,
}

impl<'c> Sealer<'c> {
    fn visit(&mut self, choice: &Choice<'c>, from_above: Observed) {
        let candidate = &choice.candidate;
        self.seals.taken.insert(candidate.logical.key(), candidate.clone());
        let cx = self.cx;
        if candidate.holes.is_empty() {
            self.seals.readings.extend(reading(cx, &candidate.logical));
        }
        let says = |test: fn(Hooks<'c>, &Plan) -> bool| candidate.covered().any(|node| test(cx.hooks(), node));
        let own = match (says(Hooks::observes_order), says(Hooks::observes_layout)) {
            (true, _) => Observed::Order,
            (false, true) => Observed::Layout,
            (false, false) => Observed::Nothing,
        };
        let observed = from_above.max(own);
        if observed > Observed::Nothing || candidate.standing.force.is_some() || says(Hooks::keeps_its_plan) {
            let layout = (from_above > Observed::Nothing).then(|| layout(self.cx, &self.enforce(choice)));
            let seal = self
                .seals
                .nodes
                .entry(candidate.logical.key())
                .or_insert(Seal { candidate: candidate.clone(), layout });
            seal.layout = seal.layout.or(layout);
        }
        for input in &choice.inputs {
            // A round robin deals out each task's rows in turn, so it hides nothing.
            let hidden = observed == Observed::Layout
                && !matches!(cx.partitioning(&candidate.fragment), Partitioning::RoundRobin(_))
                && !flows_into(cx, &self.enforce(input), &self.enforce(choice));
            self.visit(input, if hidden { Observed::Nothing } else { observed });
        }
    }

    fn enforce(&mut self, choice: &Choice) -> Plan {
        if let Some(known) = self.enforced.get(&choice.physical.key()) {
            return known.clone();
        }
        let inputs: Vec<Plan> = choice.inputs.iter().map(|input| self.enforce(input)).collect();
        let enforced = complete(self.cx, &choice.candidate, inputs.iter());
        self.enforced.insert(choice.physical.key(), enforced.clone());
        enforced
    }
}
