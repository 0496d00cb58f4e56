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

use crate::plan::{AttributeSet, Expr, ExprId, PerPlan, Plan};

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

    fn column(&self, attribute: &Expr) -> Limits {
        let id = attribute.id();
        self.columns.iter().find(|(own, _)| Some(*own) == id).map(|(_, limits)| *limits).unwrap_or_default()
    }
}

fn bounded(count: u64) -> Option<u64> {
    (count != UNBOUNDED).then_some(count)
}

/// The proofs for the logical plans of one query.
#[derive(Default)]
pub struct Prover(PerPlan<Arc<Proof>>);

impl Prover {
    pub fn prove(&self, plan: &Plan) -> Arc<Proof> {
        self.0.of(plan, || self.operator(plan))
    }

    /// Gives a plan that has no proof yet that of an equivalent one.
    pub fn adopt(&self, plan: &Plan, like: &Plan) {
        self.0.of(plan, || self.prove(like));
    }
}
