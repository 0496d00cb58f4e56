//! How large a logical plan's result is: as Spark reckons it, and by our own estimates.
//!
//! | Module | Estimates |
//! |---|---|
//! | `facts` | What an [`Estimate`] holds, and the distinct values of sets of columns |
//! | `leaf` | Tables, from whatever statistics they have |
//! | `value` | The values of an expression |
//! | `filter` | The rows that pass a condition |
//! | `join` | The rows that match |
//! | `operators` | Every other operator |
//! | `spark` | All of it again, as Spark does it |

pub mod constraints;
mod facts;
mod filter;
mod join;
mod leaf;
mod operators;
mod spark;
mod value;

use std::sync::Arc;

pub use facts::{Estimate, Interval, Values};
pub use spark::SparkStatistics;

use crate::catalog::Settings;
use crate::plan::{Expr, PerPlan, Plan};
use crate::proof::Prover;

/// Our own estimates for the logical plans of one query.
pub struct Estimator {
    /// The bytes of a leaf that does not know its own size.
    default_size: f64,
    estimates: PerPlan<Arc<Estimate>>,
    /// No estimate exceeds what is proven.
    pub prover: Prover,
}

impl Estimator {
    pub fn new(settings: &Settings) -> Self {
        let default_size = settings.number("spark.sql.defaultSizeInBytes");
        Self { default_size, estimates: PerPlan::default(), prover: Prover::default() }
    }

    /// Dynamic pruning and Bloom filters remove no rows here: the join that they serve counts their effect.
    pub fn estimate(&self, plan: &Plan) -> Arc<Estimate> {
        self.estimates.of(plan, || self.operator(plan))
    }

    /// Gives a plan that has no estimate yet that of an equivalent one, so that the two agree. Its proof too.
    pub fn adopt(&self, plan: &Plan, like: &Plan) {
        self.prover.adopt(plan, like);
        self.estimates.of(plan, || Arc::new(operators::with_output(Estimate::clone(&self.estimate(like)), plan)));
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
