//! The rows, bytes, tasks and cost of a physical node, from its operator's clauses.

use super::Context;
use crate::dsl::program::Clause;
use crate::plan::{Expr, Plan};

/// An `UnsafeRow` starts with this much, for its null bits.
const ROW_HEADER_BYTES: f64 = 8.0;

enum Measure {
    Rows,
    Width,
    Tasks,
    Cost,
}

impl Context {
    fn remembered(&self, measure: Measure, plan: &Plan, work_out: impl FnOnce() -> f64) -> f64 {
        let (measures, measure) = (&self.derived.measures, measure as usize);
        let known = measures.borrow().get(&plan.key()).and_then(|known| known[measure]);
        known.unwrap_or_else(|| {
            let found = work_out();
            *measures.borrow_mut().entry(plan.key()).or_default()[measure].insert(found)
        })
    }

    fn measure(&self, plan: &Plan, clause: Option<Clause>) -> Option<f64> {
        // Sizes that Spark does not know are huge, and their products must still compare.
        self.clause(plan, clause?)
            .as_number()
            .map(|number| if number.is_nan() { f64::MAX } else { number.clamp(0.0, 1e150) })
    }

    /// The logical plan whose estimate best describes a node: its own, or else the nearest beneath it.
    fn described_by<'p>(&self, plan: &'p Plan) -> Option<&'p Plan> {
        let mut downwards = std::iter::successors(Some(plan), |node| node.children().first());
        downwards.find_map(|node| if node.is_logical() { Some(node) } else { node.origin().link.as_ref() })
    }

    pub fn rows(&self, plan: &Plan) -> f64 {
        let plan = original(plan);
        self.remembered(Measure::Rows, plan, || {
            let stated = self.measure(plan, self.rules.definition(plan).rows);
            stated.unwrap_or_else(|| match (plan.is_logical() || plan.origin().link.is_some(), plan.child()) {
                (false, Some(child)) => self.rows(child),
                _ => self.described_by(plan).map_or(1.0, |logical| self.facts.estimate(logical).rows.min(1e100)),
            })
        })
    }

    /// The bytes of an average row.
    pub fn width(&self, plan: &Plan) -> f64 {
        let plan = original(plan);
        self.remembered(Measure::Width, plan, || match plan.child().filter(|child| child.output() == plan.output()) {
            Some(child) => self.width(child),
            None => {
                let estimate = self.described_by(plan).map(|logical| self.facts.estimate(logical));
                let known = |column: &Expr| Some(estimate.as_ref()?.column(column.id()?)?.width);
                let width =
                    |column: &Expr| known(column).unwrap_or(f64::from(column.data_type().default_size().max(8)));
                ROW_HEADER_BYTES + plan.output().iter().map(width).sum::<f64>()
            }
        })
    }

    pub fn bytes(&self, plan: &Plan) -> f64 {
        self.rows(plan) * self.width(plan)
    }

    /// From 0 to 1: how far the estimates of the rows that a node reads, and so its cost, can be trusted.
    pub fn confidence(&self, plan: &Plan) -> f64 {
        let table = || self.described_by(plan).and_then(|logical| logical.walk().last());
        let inputs = plan.children().iter().filter_map(|child| self.described_by(original(child)));
        let read = inputs.chain(plan.children().is_empty().then(table).flatten());
        read.map(|logical| self.facts.estimate(logical).confidence()).fold(1.0, f64::min)
    }

    pub fn tasks(&self, plan: &Plan) -> f64 {
        let plan = original(plan);
        self.remembered(Measure::Tasks, plan, || {
            let stated = self.measure(plan, self.rules.definition(plan).tasks);
            stated.unwrap_or_else(|| plan.children().iter().map(|child| self.tasks(child)).fold(0.0, f64::max)).max(1.0)
        })
    }

    /// The seconds that a node itself adds to a query.
    pub fn cost(&self, plan: &Plan) -> f64 {
        let Some(formula) = self.rules.definition(plan).cost else { return 0.0 };
        self.remembered(Measure::Cost, plan, || self.measure(plan, Some(formula)).unwrap_or_default())
    }
}

/// What a reused exchange or subquery points to. Any other node stands for itself.
fn original(plan: &Plan) -> &Plan {
    if plan.children().is_empty() { plan.original().unwrap_or(plan) } else { plan }
}
