//! What a search decides.

use std::rc::Rc;

use indexmap::IndexMap;
use smallvec::SmallVec;

use crate::builtins::Context;
use crate::memo::Candidate;
use crate::plan::{Builder, Plan};

/// A candidate, and a choice for each of its holes.
#[derive(Debug)]
pub struct Choice<'r> {
    pub candidate: Rc<Candidate<'r>>,
    pub inputs: SmallVec<[Rc<Choice<'r>>; 2]>,
    /// The whole physical tree, before preparation: Spark's `sparkPlan`.
    pub physical: Plan,
}

/// A finished plan for a query.
#[derive(Debug, Clone)]
pub struct Planned<'r> {
    /// For `ReturnAnswer` over the query.
    pub choice: Rc<Choice<'r>>,
    /// Likewise for each subquery, by its logical plan.
    pub subqueries: IndexMap<Plan, Rc<Choice<'r>>>,
    /// After preparation: Spark's `executedPlan`.
    pub executed: Plan,
}

impl<'r> Planned<'r> {
    /// Every choice, of the query and then of its subqueries, parents first.
    pub fn choices(&self) -> impl Iterator<Item = &Choice<'r>> {
        [&self.choice].into_iter().chain(self.subqueries.values()).flat_map(|choice| choice.walk())
    }

    /// Every node of the executed plan and of its subqueries, parents first. What is reused appears once.
    pub fn nodes(&self) -> Vec<&Plan> {
        let (mut found, mut pending) = (Vec::new(), vec![&self.executed]);
        while let Some(node) = pending.pop() {
            found.push(node);
            pending.extend(
                node.children().iter().rev().chain(node.subqueries().into_iter().map(|subquery| &subquery.plan)),
            );
        }
        found
    }
}

impl<'r> Choice<'r> {
    pub fn new(cx: &Context, candidate: Rc<Candidate<'r>>, inputs: SmallVec<[Rc<Choice<'r>>; 2]>) -> Self {
        let physical = candidate.fill(cx, inputs.iter().map(|input| &input.physical), &mut |node| node);
        Self { candidate, inputs, physical }
    }

    /// The logical tree that this choice plans, with the rewrites and join orders that it took.
    pub fn logical_tree(&self, cx: &Context) -> Plan {
        self.graft(cx, &self.candidate.logical)
    }

    fn graft(&self, cx: &Context, plan: &Plan) -> Plan {
        match self.candidate.holes.iter().position(|hole| hole == plan) {
            Some(hole) => self.inputs[hole].logical_tree(cx),
            None => cx.map_children(plan, |child| self.graft(cx, child)),
        }
    }

    /// This choice and all beneath it, parents first.
    pub fn walk(&self) -> impl Iterator<Item = &Choice<'r>> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.inputs.iter().rev().map(Rc::as_ref));
            Some(next)
        })
    }
}
