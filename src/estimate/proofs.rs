//! What the files prove about one column of a table.

use super::Interval;
use super::leaf::measurement;
use crate::plan::relation::Gathered;
use crate::plan::{Expr, Plan};

/// What was gathered about one of a leaf's columns.
pub fn gathered(leaf: &Plan, column: &Expr) -> Option<Gathered> {
    leaf.relation()?.columns.get(position(leaf, column)?)?.gathered
}

pub fn holds_no_null(leaf: &Plan, column: &Expr) -> bool {
    gathered(leaf, column).is_some_and(|found| found.proven && found.values.nulls == Some(0.0))
}

pub fn none_pass(leaf: &Plan, conjuncts: &[Expr]) -> bool {
    measurement(leaf, conjuncts).is_some_and(|(slice, ..)| slice.exact && slice.passed == 0.0)
}

/// The range of which each whole number occurs just once in `key`, among the leaf's rows that pass the conjuncts.
pub fn run_of_keys(leaf: &Plan, conjuncts: &[Expr], key: &Expr) -> Option<Interval> {
    let whole = gathered(leaf, key).filter(|found| found.unique && found.proven && key.data_type().is_integral())?;
    let always_holds = |test: &Expr| {
        test.as_call("IsNotNull").is_some_and(|[column]| column.is_attribute() && holds_no_null(leaf, column))
    };
    let tests: Vec<Expr> = conjuncts.iter().filter(|test| !always_holds(test)).cloned().collect();
    let (rows, (low, high)) = if tests.is_empty() {
        (leaf.relation()?.rows?, whole.values.range?)
    } else {
        let (slice, ..) = measurement(leaf, &tests).filter(|(slice, _, rest)| slice.exact && rest.is_empty())?;
        (slice.passed, slice.ranges.iter().find(|(at, _)| Some(*at) == position(leaf, key))?.1)
    };
    (high - low + 1.0 == rows).then_some((low, high))
}

fn position(leaf: &Plan, column: &Expr) -> Option<usize> {
    leaf.output().iter().position(|own| own.id() == column.id())
}
