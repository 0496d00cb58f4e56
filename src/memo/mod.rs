//! The e-graph. A class holds logical plans that give the same rows, and every rule's way of computing them.

mod language;

use egg::{EGraph, Id};
use foldhash::HashMap;
use language::{Facts, Node};
use smallvec::SmallVec;

use crate::dsl::{Context, Rule, Standing};
use crate::plan::{Builder, Plan};

pub type ClassId = Id;

/// A strategy's result for one logical plan.
#[derive(Debug)]
pub struct Candidate<'r> {
    pub rule: &'r Rule,
    pub standing: Standing,
    pub logical: Plan,
    /// Physical operators over logical holes. It is a bare hole if the rule only passes its input on.
    pub fragment: Plan,
    /// Left to right.
    pub holes: SmallVec<[Plan; 2]>,
}

impl<'r> Candidate<'r> {
    pub fn new(rule: &'r Rule, standing: Standing, logical: &Plan, fragment: Plan) -> Self {
        fn collect(plan: &Plan, holes: &mut SmallVec<[Plan; 2]>) {
            match plan.is_logical() {
                true => holes.push(plan.clone()),
                false => plan.children().iter().for_each(|child| collect(child, holes)),
            }
        }
        let mut holes = SmallVec::new();
        collect(&fragment, &mut holes);
        Self { rule, standing, logical: logical.clone(), fragment, holes }
    }

    /// The fragment with `inputs` in its holes. `finish` sees each of the fragment's own nodes, from the bottom up.
    pub fn fill<'p>(
        &self,
        cx: &Context,
        mut inputs: impl Iterator<Item = &'p Plan>,
        finish: &mut impl FnMut(Plan) -> Plan,
    ) -> Plan {
        fn fill<'p>(
            cx: &Context,
            plan: &Plan,
            inputs: &mut impl Iterator<Item = &'p Plan>,
            finish: &mut impl FnMut(Plan) -> Plan,
        ) -> Plan {
            if plan.is_logical() {
                return inputs.next().unwrap_or(plan).clone();
            }
            let filled = cx.map_children(plan, |child| fill(cx, child, inputs, finish));
            finish(filled)
        }
        fill(cx, &self.fragment, &mut inputs, finish)
    }
}

#[derive(Default)]
pub struct Memo<'r> {
    graph: EGraph<Node, Facts>,
    logical: Vec<Plan>,
    candidates: Vec<std::rc::Rc<Candidate<'r>>>,
    classes: HashMap<u64, Id>,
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

    pub fn class_of(&self, plan: &Plan) -> Option<ClassId> {
        self.classes.get(&plan.key()).map(|class| self.graph.find(*class))
    }

    /// Adds a candidate to the class of the plan that it computes.
    pub fn offer(&mut self, candidate: Candidate<'r>) -> std::rc::Rc<Candidate<'r>> {
        let class = self.insert(&candidate.logical);
        let holes = candidate.holes.iter().map(|hole| self.insert(hole)).collect();
        let added = self.graph.add(Node::physical(&candidate, holes, self.candidates.len()));
        self.graph.union(class, added);
        self.candidates.push(candidate.into());
        self.candidates[self.candidates.len() - 1].clone()
    }
}
