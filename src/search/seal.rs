//! Finds the parts of a query that must be planned as `first` plans them, however cheap another way looks.

use std::rc::Rc;

use foldhash::HashMap;

use super::{Choice, Planned};
use crate::dsl::Context;
use crate::memo::Candidate;
use crate::plan::{Plan, digest};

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

pub fn seals<'c>(cx: &'c Context, first: &Planned<'c>) -> Seals<'c> {
    let mut sealer = Sealer { cx, seals: Seals::default(), enforced: HashMap::default() };
    first.subqueries.values().chain([&first.choice]).for_each(|choice| sealer.visit(choice, Observed::Nothing));
    cx.seal(sealer.seals.nodes.keys().copied());
    sealer.seals
}

/// A digest of the physical properties that a plan delivers.
pub fn layout(cx: &Context, plan: &Plan) -> u64 {
    digest((cx.partitioning(plan), cx.ordering(plan)))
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
        let says = |test: &str| candidate.covered().any(|node| cx.call(test, [node.clone().into()]).is_true());
        let own = match (says("observes_order"), says("observes_layout")) {
            (true, _) => Observed::Order,
            (false, true) => Observed::Layout,
            (false, false) => Observed::Nothing,
        };
        let observed = from_above.max(own);
        if observed > Observed::Nothing || candidate.standing.force.is_some() || says("keeps_its_plan") {
            let layout = (from_above > Observed::Nothing).then(|| layout(self.cx, &self.enforce(choice)));
            let seal = self
                .seals
                .nodes
                .entry(candidate.logical.key())
                .or_insert(Seal { candidate: candidate.clone(), layout });
            seal.layout = seal.layout.or(layout);
        }
        for input in &choice.inputs {
            let hidden = observed == Observed::Layout && !flows_into(cx, &self.enforce(input), &self.enforce(choice));
            self.visit(input, if hidden { Observed::Nothing } else { observed });
        }
    }

    fn enforce(&mut self, choice: &Choice) -> Plan {
        if let Some(known) = self.enforced.get(&choice.physical.key()) {
            return known.clone();
        }
        let inputs: Vec<Plan> = choice.inputs.iter().map(|input| self.enforce(input)).collect();
        let enforced = super::extract::complete(self.cx, &choice.candidate, inputs.iter());
        self.enforced.insert(choice.physical.key(), enforced.clone());
        enforced
    }
}

/// Whether an input's rows reach the top of a plan with no exchange on the way.
fn flows_into(cx: &Context, input: &Plan, plan: &Plan) -> bool {
    plan == input || !cx.is_a(plan, "exchange") && plan.children().iter().any(|child| flows_into(cx, input, child))
}
