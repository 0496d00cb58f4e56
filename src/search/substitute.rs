//! What a plan would cost with one choice made otherwise.

use std::rc::Rc;

use super::first::{First, Rules};
use super::{Choice, Planned, Priced, Search};
use crate::memo::Candidate;
use crate::plan::Plan;
use crate::source::Problem;

impl<'c> Search<'c> {
    /// Prices `planned` with `candidate` in the place of `replaced`. Inputs that the two share keep their choices.
    pub fn substitute(
        &self,
        planned: &Planned<'c>,
        replaced: &Choice<'c>,
        candidate: Candidate<'c>,
    ) -> Result<Priced<'c>, Problem> {
        let first = First::new(self.cx, Rules::InForce);
        let input = |hole: &Plan| {
            let mut chosen = replaced.walk().flat_map(|choice| choice.candidate.holes.iter().zip(&choice.inputs));
            chosen.find(|(known, _)| *known == hole).map_or_else(|| first.choose(hole), |(_, input)| Ok(input.clone()))
        };
        let inputs = candidate.holes.iter().map(input).collect::<Result<_, _>>()?;
        let replacement = Rc::new(Choice::new(self.cx, candidate.into(), inputs));
        let graft = |choice| self.graft(choice, replaced, &replacement);
        let subqueries = planned.subqueries.iter().map(|(query, choice)| (query.clone(), graft(choice))).collect();
        self.price(&Planned { choice: graft(&planned.choice), subqueries, executed: planned.executed.clone() })
    }

    /// Equal choices go together, so that dynamic pruning's copy of a build side still matches the join's.
    fn graft(&self, choice: &Rc<Choice<'c>>, replaced: &Choice<'c>, replacement: &Rc<Choice<'c>>) -> Rc<Choice<'c>> {
        if choice.physical == replaced.physical && choice.candidate.logical == replaced.candidate.logical {
            return replacement.clone();
        }
        let inputs = choice.inputs.iter().map(|input| self.graft(input, replaced, replacement)).collect();
        Choice::new(self.cx, choice.candidate.clone(), inputs).into()
    }
}
