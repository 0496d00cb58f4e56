//! How plans appear to egg.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use smallvec::SmallVec;

use super::Candidate;
use crate::plan::{Plan, digest};

/// A logical operator over classes, or a physical fragment over the classes of its holes.
#[derive(Debug, Clone)]
pub struct Node {
    /// A digest of everything but the children.
    shape: u64,
    children: SmallVec<[Id; 2]>,
    /// What it stands for. Congruent nodes are one node, whichever plans they came from.
    pub member: Member,
}

/// A position in one of the memo's two lists, which grow in a fixed order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Member {
    Logical(usize),
    Candidate(usize),
}

impl Node {
    pub fn logical(plan: &Plan, children: SmallVec<[Id; 2]>, position: usize) -> Self {
        Self { shape: plan.shape(), children, member: Member::Logical(position) }
    }

    pub fn physical(candidate: &Candidate, holes: SmallVec<[Id; 2]>, position: usize) -> Self {
        let shape = digest((&candidate.logical, &candidate.fragment));
        Self { shape, children: holes, member: Member::Candidate(position) }
    }

    fn identity(&self) -> (u64, &[Id]) {
        (self.shape, &self.children)
    }
}

impl Language for Node {
    type Discriminant = u64;

    fn discriminant(&self) -> u64 {
        self.shape
    }

    fn matches(&self, other: &Self) -> bool {
        self.shape == other.shape && self.children.len() == other.children.len()
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl PartialOrd for Node {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Node {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

/// A class takes its logical facts (output, rows, keys) from its oldest logical plan, so that all its members agree.
#[derive(Debug, Default)]
pub struct Facts;

impl Analysis<Node> for Facts {
    type Data = Member;

    fn make(_: &mut EGraph<Node, Self>, node: &Node, _: Id) -> Member {
        node.member
    }

    fn merge(&mut self, oldest: &mut Member, other: Member) -> DidMerge {
        egg::merge_min(oldest, other)
    }
}
