//! How logical plans appear to egg.

use egg::{Id, Language};
use smallvec::SmallVec;

/// A logical operator over classes. Congruent nodes are one node, whichever plans they came from.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node {
    /// A digest of everything but the children.
    pub shape: u64,
    pub children: SmallVec<[Id; 2]>,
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
