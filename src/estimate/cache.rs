//! Facts about plans, each worked out once.

use std::cell::RefCell;

use foldhash::HashMap;

use crate::plan::Plan;

pub(super) struct Cache<T>(RefCell<HashMap<u64, T>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> Cache<T> {
    /// `derive` may ask this cache about other plans, to any depth.
    pub(super) fn get(&self, plan: &Plan, derive: impl FnOnce() -> T) -> T {
        if let Some(known) = self.0.borrow().get(&plan.key()) {
            return known.clone();
        }
        let derived = stacker::maybe_grow(256 << 10, 4 << 20, derive);
        self.0.borrow_mut().insert(plan.key(), derived.clone());
        derived
    }
}
