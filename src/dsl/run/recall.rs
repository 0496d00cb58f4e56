//! Remembers what functions and named patterns made of a logical plan, since many rules ask the same questions.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Evaluator;
use crate::plan::{Plan, Value};

/// By a declaration's index and a plan's key: the result, and whether equivalent plans could have changed it.
pub(super) type Table<T> = RefCell<HashMap<(usize, u64), (T, bool)>>;

#[derive(Default)]
pub struct Recall {
    pub(super) answers: Table<Value>,
    /// The fields of each match.
    pub(super) matches: Table<Rc<[Box<[Value]>]>>,
    /// The named patterns that are being matched against equivalent plans.
    pub(super) open: RefCell<HashSet<(usize, Option<u64>)>>,
    /// Set whenever a pattern looks into an input, where a rewrite would try each equivalent plan.
    pub(super) looked_inside: Cell<bool>,
}

impl Recall {
    /// Call this when something changes that built-in functions report about a plan.
    pub fn forget(&self) {
        self.answers.take();
        self.matches.take();
    }
}

/// Only what is made of a logical plan is remembered.
pub(super) fn key_of(subject: &Value) -> Option<u64> {
    subject.as_plan().filter(|plan| plan.is_logical()).map(Plan::key)
}

impl Evaluator<'_> {
    /// The result of `work`, unless it is known already. Only results that `lasts` accepts are kept.
    pub(super) fn recalled<T: Clone, E>(
        &self,
        table: &Table<T>,
        (declaration, subject): (usize, Option<u64>),
        lasts: impl FnOnce(&T) -> bool,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(subject) = subject.filter(|_| self.log.is_none()) else { return work() };
        let (key, flag) = ((declaration, subject), &self.cx.recall.looked_inside);
        let is_firm = |looked_inside: bool| !looked_inside || self.alternatives.is_none();
        if let Some((known, looked_inside)) = table.borrow().get(&key).filter(|(_, looked)| is_firm(*looked)) {
            flag.set(flag.get() || *looked_inside);
            return Ok(known.clone());
        }
        let before = flag.replace(false);
        let result = work();
        let looked_inside = flag.get();
        flag.set(before || looked_inside);
        result.inspect(|found| {
            if is_firm(looked_inside) && lasts(found) {
                table.borrow_mut().insert(key, (found.clone(), looked_inside));
            }
        })
    }
}
