//! Sets of columns.

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Expr, ExprId};

/// A set of columns by id, kept sorted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct AttributeSet(SmallVec<[ExprId; 16]>);

impl AttributeSet {
    /// The columns that a list of attributes and aliases puts out.
    pub fn of<'a>(columns: impl IntoIterator<Item = &'a Expr>) -> Self {
        columns.into_iter().filter_map(Expr::id).collect()
    }

    /// The columns that the expressions read.
    pub fn read_by<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Self {
        Self::of(exprs.into_iter().flat_map(Expr::attributes))
    }

    pub fn contains(&self, id: ExprId) -> bool {
        self.0.binary_search(&id).is_ok()
    }

    /// Whether an attribute's or an alias's column is in the set.
    pub fn holds(&self, column: &Expr) -> bool {
        column.id().is_some_and(|id| self.contains(id))
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.iter().all(|id| other.contains(id))
    }

    pub fn intersects(&self, other: &Self) -> bool {
        self.iter().any(|id| other.contains(id))
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(self.iter().merge(other.iter()).dedup().collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = ExprId> + '_ {
        self.0.iter().copied()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<ExprId> for AttributeSet {
    fn from_iter<I: IntoIterator<Item = ExprId>>(ids: I) -> Self {
        let mut ids: SmallVec<[ExprId; 16]> = ids.into_iter().collect();
        ids.sort_unstable();
        ids.dedup();
        Self(ids)
    }
}
