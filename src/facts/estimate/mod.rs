//! How large a logical plan's result is likely to be.
//!
//! | Module | Estimates |
//! |---|---|
//! | `facts` | What an [`Estimate`] holds, and the distinct values of sets of columns |
//! | `leaf` | Tables, from whatever statistics they have |
//! | `value` | The values of an expression |
//! | `filter` | The rows that pass a condition |
//! | `join` | The rows that match |
//! | `operators` | Every other operator |

mod facts;
mod filter;
mod join;
mod leaf;
mod operators;
mod value;

use std::sync::Arc;

pub use facts::{Estimate, Interval, Values};

use super::Facts;
use crate::plan::{Expr, Plan};

/// Works out estimates from those of a plan's inputs.
#[derive(Clone, Copy)]
pub struct Estimator<'f>(pub(super) &'f Facts);

impl Estimator<'_> {
    fn estimate(&self, plan: &Plan) -> Arc<Estimate> {
        self.0.estimate(plan)
    }

    /// The distinct combinations of `keys` among the plan's rows.
    pub fn groups(&self, plan: &Plan, keys: &[Expr]) -> f64 {
        let input = self.estimate(plan);
        let together = input.groups(&self.all_values(&input, keys));
        self.groups_by_branch(plan, keys).map_or(together, |by_branch| by_branch.min(together))
    }

    /// The fraction of the plan's rows that pass `condition`, even if that is dynamic pruning or a Bloom filter.
    pub fn selectivity(&self, plan: &Plan, condition: &Expr) -> f64 {
        let input = self.estimate(plan);
        let conjuncts = condition.conjuncts();
        let at_run_time: f64 = conjuncts.iter().filter_map(|conjunct| self.runtime_filter(&input, conjunct)).product();
        at_run_time * (self.filter_plan(plan, &conjuncts).rows / input.rows.max(1.0)).min(1.0)
    }

    /// Where the values of `expr` over the plan's rows are expected to lie.
    pub fn range(&self, plan: &Plan, expr: &Expr) -> Option<Interval> {
        self.values(&self.estimate(plan), expr).range
    }
}
