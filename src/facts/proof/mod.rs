//! What is certain about a logical plan's rows.
//!
//! A [`Proof`] follows from the query and from its tables' [`crate::plan::proven`] facts, in whole numbers. This module
//! cannot see the estimates. Of an operator or a function that it does not list, it proves nothing.
//!
//! | Module | Proves |
//! |---|---|
//! | `table` | What a leaf holds, and what passes a filter directly over it |
//! | `operators` | The rows and keys that every other operator puts out |
//! | `values` | The values of an expression, by the arithmetic in `bounds` |
//! | `bytes` | The memory that rows take |
//! | `errors` | That an expression raises no error |

mod bounds;
mod bytes;
mod errors;
mod operators;
pub mod table;
mod values;

use std::sync::Arc;

pub use bounds::Bounds;
use bytes::Length;

use crate::plan::{AttributeSet, Expr, ExprId, Plan};

/// A count of which nothing is known. Counts saturate, so whatever follows from it is unbounded too.
const UNBOUNDED: u64 = u64::MAX;

#[derive(Debug, Clone)]
pub struct Proof {
    /// The most that there can be.
    rows: u64,
    /// A column that is not here may hold anything.
    columns: Vec<(ExprId, Limits)>,
    /// Sets of columns on which no two rows agree.
    keys: Vec<AttributeSet>,
}

/// What is certain about the values of a column or an expression.
#[derive(Debug, Clone, Copy, Default)]
struct Limits {
    bounds: Option<Bounds>,
    length: Length,
}

impl Proof {
    fn of_rows(rows: u64) -> Self {
        Self { rows, columns: Vec::new(), keys: Vec::new() }
    }

    pub fn most_rows(&self) -> Option<u64> {
        bounded(self.rows)
    }

    /// Whether no two rows agree on all of `columns`.
    pub fn is_unique_on(&self, columns: &AttributeSet) -> bool {
        self.rows <= 1 || self.keys.iter().any(|key| key.is_subset(columns))
    }

    /// All that this and another proof of the same rows say about `columns`.
    pub(super) fn and(&self, other: &Self, columns: &AttributeSet) -> Self {
        let tightest = |id: ExprId| {
            let (one, other) = (self.limits_of(Some(id)), other.limits_of(Some(id)));
            let bounds = one.bounds.zip(other.bounds).and_then(|(one, other)| one.overlap(other));
            (id, Limits { bounds: bounds.or(one.bounds).or(other.bounds), length: one.length.shorter(other.length) })
        };
        let is_new = |key: &&AttributeSet| key.is_subset(columns) && !self.keys.iter().any(|own| own.is_subset(key));
        let keys = self.keys.iter().chain(other.keys.iter().filter(is_new)).cloned().collect();
        Self { rows: self.rows.min(other.rows), columns: columns.iter().map(tightest).collect(), keys }
    }

    fn column(&self, attribute: &Expr) -> Limits {
        self.limits_of(attribute.id())
    }

    fn limits_of(&self, id: Option<ExprId>) -> Limits {
        self.columns.iter().find(|(own, _)| Some(*own) == id).map(|(_, limits)| *limits).unwrap_or_default()
    }
}

fn bounded(count: u64) -> Option<u64> {
    (count != UNBOUNDED).then_some(count)
}

/// Works out a plan's proof, given those of its inputs.
pub(super) struct Prover<'f>(pub &'f dyn Fn(&Plan) -> Arc<Proof>);
