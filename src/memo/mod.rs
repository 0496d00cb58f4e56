//! The e-graph. A class holds logical plans that give the same rows, their facts, and every way of computing them.

mod candidate;
mod class;
mod language;

use std::rc::Rc;

pub use candidate::Candidate;
pub use class::Class;
use class::Classes;
use egg::{EGraph, Id};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use language::Node;

use crate::facts::Facts;
use crate::plan::Plan;

pub type ClassId = Id;

pub struct Memo<'r> {
    graph: EGraph<Node, Classes<'r>>,
    classes: HashMap<u64, Id>,
    /// The keys of the logical plans that normalizing has replaced.
    pub outdated: HashSet<u64>,
}

impl<'r> Memo<'r> {
    pub fn new(facts: &'r Facts) -> Self {
        let graph = EGraph::new(Classes { facts, plans: Vec::new() });
        Self { graph, classes: HashMap::default(), outdated: HashSet::default() }
    }

    /// Adds a logical plan and everything beneath it.
    pub fn insert(&mut self, plan: &Plan) -> ClassId {
        if let Some(class) = self.class_of(plan) {
            return class;
        }
        let children = plan.children().iter().map(|child| self.insert(child)).collect();
        self.graph.analysis.plans.push(plan.clone());
        let class = self.graph.add(Node { shape: plan.shape(), children });
        if let Some(oldest) = self.graph[class].data.members().next() {
            self.graph.analysis.facts.equate(oldest, plan);
        }
        self.classes.insert(plan.key(), class);
        class
    }

    /// Records that two logical plans give the same rows. Call [`Memo::rebuild`] for their parents to follow.
    pub fn equate(&mut self, one: &Plan, other: &Plan) {
        let (one, other) = (self.insert(one), self.insert(other));
        self.graph.union(one, other);
    }

    /// Merges the classes of plans that now differ only in equivalent inputs, and keeps the oldest of each such set.
    pub fn rebuild(&mut self) {
        self.graph.rebuild();
        let congruent = self.graph.classes().filter(|class| class.len() < class.data.members().len());
        for class in congruent.map(|class| class.id).collect_vec() {
            let node =
                |plan: &Plan| (plan.shape(), plan.children().iter().map(|child| self.class_of(child)).collect_vec());
            let distinct: HashSet<u64> = self[class].members().unique_by(|plan| node(plan)).map(Plan::key).collect();
            self.graph[class].data.retain(|plan| distinct.contains(&plan.key()));
        }
    }

    /// Whether a class has the candidates that are found for `purpose`, a digest of how widely to look.
    pub fn is_implemented(&self, class: ClassId, purpose: u64) -> bool {
        self[class].implemented_for == Some(purpose)
    }

    pub fn implement(&mut self, class: ClassId, purpose: u64, candidates: Vec<Rc<Candidate<'r>>>) {
        candidates.iter().flat_map(|candidate| &candidate.holes).for_each(|hole| _ = self.insert(hole));
        let class = &mut self.graph[class].data;
        (class.candidates, class.implemented_for) = (candidates, Some(purpose));
    }

    /// Adds one more candidate to the class of the plan that it computes.
    pub fn offer(&mut self, candidate: &Rc<Candidate<'r>>) {
        let class = self.insert(&candidate.logical);
        let mut candidates = self[class].candidates.clone();
        if !candidates.iter().any(|known| known.fragment == candidate.fragment) {
            candidates.push(candidate.clone());
            self.implement(class, 0, candidates);
        }
    }

    pub fn class_of(&self, plan: &Plan) -> Option<ClassId> {
        self.classes.get(&plan.key()).map(|class| self.graph.find(*class))
    }

    /// Every class, oldest first.
    pub fn classes(&self) -> Vec<ClassId> {
        self.graph.classes().sorted_by_key(|class| class.data.age()).map(|class| class.id).collect()
    }

    pub fn logical_nodes(&self) -> usize {
        self.graph.analysis.plans.len()
    }

    /// The logical plans of a class and of all that it is computed from, parents first.
    pub fn reachable(&self, root: ClassId) -> Vec<Plan> {
        let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::default(), vec![self.graph.find(root)]);
        while let Some(class) = pending.pop() {
            if seen.insert(class) {
                let first = found.len();
                found.extend(self[class].members().cloned());
                pending.extend(
                    found[first..].iter().flat_map(Plan::children).rev().filter_map(|child| self.class_of(child)),
                );
            }
        }
        found
    }
}

impl<'r> std::ops::Index<ClassId> for Memo<'r> {
    type Output = Class<'r>;

    fn index(&self, class: ClassId) -> &Class<'r> {
        &self.graph[class].data
    }
}
