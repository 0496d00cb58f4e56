//! Readings of operators' fields that both kinds of estimate need.

use crate::plan::{Expr, Plan};

/// The operands of each `=` and `<=>` that compares a join's left input with its right, and the other conjuncts.
pub(super) fn split_condition(join: &Plan) -> (Vec<KeyPair>, Vec<Expr>) {
    let (mut keys, mut residual) = (Vec::new(), Vec::new());
    if let (Some(condition), [left, right]) = (join.expr("condition"), join.children()) {
        for conjunct in condition.conjuncts() {
            let null_safe = conjunct.class() == "EqualNullSafe";
            let is_equality = null_safe || conjunct.class() == "EqualTo";
            match is_equality.then(|| conjunct.across(left.columns(), right.columns())).flatten() {
                Some((left, right)) => keys.push(KeyPair { left: left.clone(), right: right.clone(), null_safe }),
                None => residual.push(conjunct),
            }
        }
    }
    (keys, residual)
}

/// Two expressions, one over each input, that a join requires to be equal.
#[derive(Debug, Clone)]
pub struct KeyPair {
    pub left: Expr,
    pub right: Expr,
    /// Whether null matches null.
    pub null_safe: bool,
}

/// The rows of a leaf that states them itself.
pub(super) fn listed_rows(leaf: &Plan) -> Option<f64> {
    let steps = || Some(((leaf.number("end")? - leaf.number("start")?) / leaf.number("step")?).ceil().max(0.0));
    leaf.number("rows").or_else(steps)
}

/// The least and the greatest value of a `Range`.
pub(super) fn range_ends(range: &Plan) -> Option<(f64, f64)> {
    let first = range.number("start")?;
    let last = first + (listed_rows(range)? - 1.0).max(0.0) * range.number("step")?;
    Some((first.min(last), first.max(last)))
}

pub(super) fn only_moves_rows(plan: &Plan) -> bool {
    matches!(plan.name(), "Sort" | "Repartition" | "RepartitionByExpression" | "RebalancePartitions")
}

pub(super) fn sampled_fraction(sample: &Plan) -> Option<f64> {
    Some(sample.number("upper_bound")? - sample.number("lower_bound")?)
}

pub(super) fn samples_with_replacement(sample: &Plan) -> bool {
    sample.field("with_replacement").is_true()
}
