//! What an operator's clauses say of a node's layout and traits.

use smallvec::SmallVec;

use super::Context;
use crate::dsl::program::Clause;
use crate::plan::properties::{Distribution, Partitioning};
use crate::plan::{Exprs, Plan, Trait, Value};

/// What an operator needs of one input.
#[derive(Debug, Clone)]
pub struct Requirement {
    pub distribution: Distribution,
    pub ordering: Exprs,
}

impl Context {
    pub(super) fn clause(&self, plan: &Plan, clause: Clause) -> Value {
        self.run(|running| running.clause(plan, clause))
    }

    /// One for each child.
    pub fn requirements(&self, plan: &Plan) -> SmallVec<[Requirement; 2]> {
        let definition = self.rules.definition(plan);
        let mut requirements = SmallVec::new();
        for (position, field) in plan.fields().iter().enumerate().filter(|(_, field)| field.inputs().next().is_some()) {
            let stated = |terms: &[(usize, Clause)]| {
                terms.iter().rfind(|(input, _)| *input == position).map(|(_, term)| self.clause(plan, *term))
            };
            let distribution = match stated(&definition.distributions) {
                Some(Value::Distribution(distribution)) => distribution,
                _ => Distribution::Unspecified,
            };
            let requirement = Requirement { distribution, ordering: exprs(stated(&definition.orderings)) };
            requirements.extend(std::iter::repeat_n(requirement, field.inputs().count()));
        }
        requirements
    }

    pub fn partitioning(&self, plan: &Plan) -> Partitioning {
        let Some(term) = &self.rules.definition(plan).partitioning else { return Partitioning::Unknown(0) };
        self.derived.partitioning.of(plan, || match self.clause(plan, *term) {
            Value::Partitioning(partitioning) => partitioning,
            _ => Partitioning::Unknown(0),
        })
    }

    /// The sort orders that hold within each partition.
    pub fn ordering(&self, plan: &Plan) -> Exprs {
        let Some(term) = &self.rules.definition(plan).ordering else { return Exprs::default() };
        self.derived.ordering.of(plan, || exprs(Some(self.clause(plan, *term))))
    }

    /// Whether a node's operator says `is` of this trait, and the condition, if any, holds.
    pub fn is_a(&self, plan: &Plan, wanted: Trait) -> bool {
        plan.operator().known.stated(wanted).is_some_and(|position| self.holds(plan, position))
    }

    /// Like [`Context::is_a`], for a trait that only rules know.
    pub(super) fn has_trait(&self, plan: &Plan, name: &str) -> bool {
        let stated = self.rules.definition(plan).traits.iter().position(|(known, _)| known == name);
        stated.is_some_and(|position| self.holds(plan, position))
    }

    fn holds(&self, plan: &Plan, stated_trait: usize) -> bool {
        self.rules.definition(plan).traits[stated_trait].1.is_none_or(|term| self.clause(plan, term).is_true())
    }

    /// Whether any of a node's inputs must be distributed or sorted.
    pub fn has_requirements(&self, plan: &Plan) -> bool {
        let definition = self.rules.definition(plan);
        !(definition.distributions.is_empty() && definition.orderings.is_empty())
    }
}

fn exprs(value: Option<Value>) -> Exprs {
    if let Some(Value::Exprs(exprs)) = value { exprs } else { Exprs::default() }
}
