//! What a class owns, and what becomes of it when two classes turn out to be one.

use std::rc::Rc;

use egg::{Analysis, DidMerge, EGraph, Id};
use itertools::Itertools;

use super::Candidate;
use super::language::Node;
use crate::facts::{ClassFacts, Facts};
use crate::plan::Plan;

/// Logical plans that give the same rows, what is known of those rows, and the ways to compute them.
#[derive(Debug)]
pub struct Class<'r> {
    /// Oldest first, because egg's own order depends on digests.
    members: Vec<Member>,
    facts: Rc<ClassFacts>,
    pub(super) candidates: Vec<Rc<Candidate<'r>>>,
    /// What the candidates were found for. It is none until then, and again once the class has grown.
    pub(super) implemented_for: Option<u64>,
}

#[derive(Debug, Clone)]
struct Member {
    /// How many plans the memo had before it.
    age: usize,
    plan: Plan,
}

impl<'r> Class<'r> {
    /// Oldest first.
    pub fn members(&self) -> impl ExactSizeIterator<Item = &Plan> {
        self.members.iter().map(|member| &member.plan)
    }

    pub fn candidates(&self) -> &[Rc<Candidate<'r>>] {
        &self.candidates
    }

    /// Its proof, its estimate and its seal.
    pub fn facts(&self) -> Rc<ClassFacts> {
        self.facts.current()
    }

    pub(super) fn retain(&mut self, keeps: impl Fn(&Plan) -> bool) {
        self.members.retain(|member| keeps(&member.plan));
    }

    pub(super) fn age(&self) -> usize {
        self.members[0].age
    }
}

/// egg's `Analysis`.
pub(super) struct Classes<'r> {
    pub facts: &'r Facts,
    /// Every logical plan that has been added. The last is the one that egg is making a class for.
    pub plans: Vec<Plan>,
}

impl<'r> Analysis<Node> for Classes<'r> {
    type Data = Class<'r>;

    fn make(graph: &mut EGraph<Node, Self>, _: &Node, _: Id) -> Class<'r> {
        let Self { facts, plans } = &graph.analysis;
        let (age, plan) = (plans.len() - 1, plans[plans.len() - 1].clone());
        Class {
            facts: facts.of(&plan),
            members: vec![Member { age, plan }],
            candidates: Vec::new(),
            implemented_for: None,
        }
    }

    /// A class is not derived from its inputs' classes.
    fn remake(graph: &mut EGraph<Node, Self>, _: &Node, id: Id) -> Class<'r> {
        Class { facts: graph[id].data.facts(), members: Vec::new(), candidates: Vec::new(), implemented_for: None }
    }

    fn merge(&mut self, class: &mut Class<'r>, other: Class<'r>) -> DidMerge {
        if let Some(joining) = other.members.first() {
            let own = &class.members[0];
            let (older, newer) = if own.age < joining.age { (own, joining) } else { (joining, own) };
            self.facts.equate(&older.plan, &newer.plan);
            class.members = class.members.drain(..).merge_by(other.members, |one, other| one.age < other.age).collect();
            class.candidates.extend(other.candidates);
            class.implemented_for = None;
        }
        DidMerge(false, false)
    }
}
