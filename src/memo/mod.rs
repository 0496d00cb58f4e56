//! The e-graph. A class holds logical plans that give the same rows, and every rule's way of computing them.

mod candidate;
mod language;

use std::rc::Rc;

pub use candidate::Candidate;
use egg::{EGraph, Id};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use language::{Facts, Member, Node};

use crate::plan::Plan;

pub type ClassId = Id;

#[derive(Default)]
pub struct Memo<'r> {
    graph: EGraph<Node, Facts>,
    logical: Vec<Plan>,
    candidates: Vec<Rc<Candidate<'r>>>,
    classes: HashMap<u64, Id>,
    /// The keys of the logical plans that a sure gain has replaced.
    pub outdated: HashSet<u64>,
}

impl<'r> Memo<'r> {
    /// Adds a logical plan and everything beneath it.
    pub fn insert(&mut self, plan: &Plan) -> ClassId {
        if let Some(class) = self.class_of(plan) {
            return class;
        }
        let children = plan.children().iter().map(|child| self.insert(child)).collect();
        let class = self.graph.add(Node::logical(plan, children, self.logical.len()));
        self.logical.push(plan.clone());
        self.classes.insert(plan.key(), class);
        class
    }

    /// Records that two logical plans give the same rows. Call [`Memo::rebuild`] for their parents to follow.
    pub fn equate(&mut self, one: &Plan, other: &Plan) {
        let (one, other) = (self.insert(one), self.insert(other));
        self.graph.union(one, other);
    }

    /// Merges the classes of plans that now differ only in equivalent inputs.
    pub fn rebuild(&mut self) {
        self.graph.rebuild();
    }

    /// Adds a candidate to the class of the plan that it computes.
    pub fn offer(&mut self, candidate: &Rc<Candidate<'r>>) {
        let class = self.insert(&candidate.logical);
        let holes = candidate.holes.iter().map(|hole| self.insert(hole)).collect();
        let added = self.graph.add(Node::physical(candidate, holes, self.candidates.len()));
        if self.graph.union(class, added) {
            self.candidates.push(candidate.clone());
        }
    }

    pub fn class_of(&self, plan: &Plan) -> Option<ClassId> {
        self.classes.get(&plan.key()).map(|class| self.graph.find(*class))
    }

    /// Every class, oldest first.
    pub fn classes(&self) -> Vec<ClassId> {
        self.graph.classes().sorted_by_key(|class| class.data).map(|class| class.id).collect()
    }

    pub fn logical_nodes(&self) -> usize {
        self.logical.len()
    }

    /// Oldest first, because egg's own order depends on digests.
    fn contents(&self, class: ClassId) -> impl Iterator<Item = Member> {
        self.graph[class].iter().map(|node| node.member).sorted()
    }

    /// A class's logical plans, oldest first.
    pub fn members(&self, class: ClassId) -> Vec<Plan> {
        let logical = |member| if let Member::Logical(at) = member { Some(self.logical[at].clone()) } else { None };
        self.contents(class).filter_map(logical).collect()
    }

    /// A class's candidates, oldest first.
    pub fn candidates(&self, class: ClassId) -> Vec<Rc<Candidate<'r>>> {
        let physical =
            |member| if let Member::Candidate(at) = member { Some(self.candidates[at].clone()) } else { None };
        self.contents(class).filter_map(physical).collect()
    }

    /// The logical plans of a class and of all that it is computed from, parents first.
    pub fn reachable(&self, root: ClassId) -> Vec<Plan> {
        let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::default(), vec![self.graph.find(root)]);
        while let Some(class) = pending.pop() {
            if seen.insert(class) {
                let members = self.members(class);
                pending.extend(members.iter().flat_map(Plan::children).rev().filter_map(|child| self.class_of(child)));
                found.extend(members);
            }
        }
        found
    }
}
