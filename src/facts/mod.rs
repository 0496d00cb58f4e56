//! What is known about the rows of a query's logical plans.
//!
//! | Module | Knows |
//! |---|---|
//! | `proof` | What is certain, in exact numbers |
//! | `estimate` | What is likely. A proof may cap an estimate, but no estimate reaches a proof. |
//! | `spark`, `constraints` | What Spark itself believes, which decides its own plan |
//! | `class` | Which plans give the same rows, and so share their facts |

mod class;
pub mod conditions;
pub mod constraints;
pub mod estimate;
pub mod proof;
mod spark;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

pub use class::ClassFacts;
use constraints::Constraints;
use estimate::{Estimate, Estimator};
use foldhash::HashMap;
use proof::{Proof, Prover};
pub use spark::SparkStatistics;

use crate::plan::Plan;
use crate::profile::Settings;

/// The facts of one query. Each is worked out when it is first asked for.
pub struct Facts {
    pub spark: SparkStatistics,
    pub constraints: Constraints,
    /// By the key of each plan that has been asked about.
    classes: RefCell<HashMap<u64, Rc<ClassFacts>>>,
    has_seals: Cell<bool>,
    /// The bytes of a leaf that does not know its own size.
    default_size: f64,
}

impl Facts {
    pub fn new(settings: &Settings) -> Self {
        Self {
            spark: SparkStatistics::new(settings),
            constraints: Constraints::default(),
            classes: RefCell::default(),
            has_seals: Cell::new(false),
            default_size: settings.number("spark.sql.defaultSizeInBytes"),
        }
    }

    /// The facts of a plan's class. Until it is known to equal another, a plan is a class of its own.
    pub fn of(&self, plan: &Plan) -> Rc<ClassFacts> {
        self.classes.borrow_mut().entry(plan.key()).or_default().current()
    }

    pub fn proof(&self, plan: &Plan) -> Arc<Proof> {
        self.of(plan).proof(|| Prover(&|input| self.proof(input)).operator(plan))
    }

    /// Dynamic pruning and Bloom filters remove no rows here: the join that they serve counts their effect.
    pub fn estimate(&self, plan: &Plan) -> Arc<Estimate> {
        self.of(plan).estimate(|| self.estimator().operator(plan))
    }

    pub fn estimator(&self) -> Estimator<'_> {
        Estimator(self)
    }

    /// Records that two plans give the same rows in the same columns. Whatever is proven of either holds for both. The
    /// estimate is that of `known`, since samples measure a query as it was written.
    pub fn equate(&self, known: &Plan, other: &Plan) {
        let (class, joining) = (self.of(known), self.of(other));
        if !Rc::ptr_eq(&class, &joining) {
            let proof = self.proof(known).and(&self.proof(other), known.columns());
            let estimate = self.estimate(known);
            let is_possible = proof.most_rows().is_none_or(|most| estimate.rows <= most as f64);
            let estimate = if is_possible { estimate } else { Estimate::clone(&estimate).within(&proof).into() };
            class.absorb(&joining, proof.into(), estimate);
        }
    }

    /// Marks a plan as one that must stay as `--pick first` plans it. Gives whether that is news.
    pub fn seal(&self, plan: &Plan) -> bool {
        self.has_seals.set(true);
        !self.of(plan).sealed.replace(true)
    }

    pub fn has_seals(&self) -> bool {
        self.has_seals.get()
    }

    pub fn is_sealed(&self, plan: &Plan) -> bool {
        self.has_seals() && plan.is_logical() && self.of(plan).is_sealed()
    }
}
