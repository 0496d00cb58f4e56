//! The facts that equivalent plans share.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::estimate::Estimate;
use super::proof::Proof;

/// What is known of a class: a set of logical plans that give the same rows.
#[derive(Debug, Default)]
pub struct ClassFacts {
    proof: RefCell<Option<Arc<Proof>>>,
    estimate: RefCell<Option<Arc<Estimate>>>,
    pub(super) sealed: Cell<bool>,
    /// The class that has taken this one in, and whose facts count from then on.
    absorbed_by: OnceCell<Rc<ClassFacts>>,
}

impl ClassFacts {
    pub fn current(self: &Rc<Self>) -> Rc<Self> {
        self.absorbed_by.get().map_or_else(|| self.clone(), Self::current)
    }

    /// Whether no rewrite may replace its plans or look into them.
    pub fn is_sealed(&self) -> bool {
        self.sealed.get()
    }

    pub(super) fn proof(&self, derive: impl FnOnce() -> Arc<Proof>) -> Arc<Proof> {
        known_or(&self.proof, derive)
    }

    pub(super) fn estimate(&self, derive: impl FnOnce() -> Arc<Estimate>) -> Arc<Estimate> {
        known_or(&self.estimate, derive)
    }

    pub(super) fn absorb(self: &Rc<Self>, other: &Self, proof: Arc<Proof>, estimate: Arc<Estimate>) {
        other.absorbed_by.get_or_init(|| self.clone());
        self.sealed.update(|sealed| sealed || other.is_sealed());
        self.proof.replace(Some(proof));
        self.estimate.replace(Some(estimate));
    }
}

fn known_or<T: Clone>(fact: &RefCell<Option<T>>, derive: impl FnOnce() -> T) -> T {
    let known = fact.borrow().clone();
    known.unwrap_or_else(|| {
        let derived = derive();
        fact.borrow_mut().insert(derived).clone()
    })
}
