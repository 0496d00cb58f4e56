//! Readings of operators' fields that estimates and proofs both need.

use super::{Expr, Plan, Value};

/// The operands of each `=` and `<=>` that compares a join's left input with its right, and the other conjuncts.
pub fn split_condition(join: &Plan) -> (Vec<KeyPair>, Vec<Expr>) {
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
pub fn listed_rows(leaf: &Plan) -> Option<f64> {
    let steps = || Some(((leaf.number("end")? - leaf.number("start")?) / leaf.number("step")?).ceil().max(0.0));
    leaf.number("rows").or_else(steps)
}

/// The least and the greatest value of a `Range`.
pub fn range_ends(range: &Plan) -> Option<(f64, f64)> {
    let first = range.number("start")?;
    let last = first + (listed_rows(range)? - 1.0).max(0.0) * range.number("step")?;
    Some((first.min(last), first.max(last)))
}

pub fn only_moves_rows(plan: &Plan) -> bool {
    matches!(plan.name(), "Sort" | "Repartition" | "RepartitionByExpression" | "RebalancePartitions")
}

pub fn sampled_fraction(sample: &Plan) -> Option<f64> {
    Some(sample.number("upper_bound")? - sample.number("lower_bound")?)
}

pub fn samples_with_replacement(sample: &Plan) -> bool {
    sample.field("with_replacement").is_true()
}

/// The plans whose rows a union or an expansion puts end to end, each with its expression for every output column.
pub fn branches(plan: &Plan) -> Option<Vec<(&Plan, Value)>> {
    match (plan.name(), plan.children()) {
        ("Union", children) => Some(children.iter().map(|child| (child, child.output().clone().into())).collect()),
        ("Expand", [child]) => Some(plan.field("projections").items().map(|list| (child, list)).collect()),
        _ => None,
    }
}
