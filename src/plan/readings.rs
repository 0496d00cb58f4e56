//! Readings of operators' fields that estimates, proofs and rules share.

use itertools::{Either, Itertools};

use super::{Expr, Op, Plan, View, field, op};

/// The operands of each `=` and `<=>` that compares a join's left input with its right, and the other conjuncts.
pub fn split_condition(left: &Plan, right: &Plan, condition: Option<&Expr>) -> (Vec<KeyPair>, Vec<Expr>) {
    condition.into_iter().flat_map(Expr::conjuncts).partition_map(|conjunct| {
        let null_safe = conjunct.class() == "EqualNullSafe";
        let is_equality = null_safe || conjunct.class() == "EqualTo";
        match is_equality.then(|| conjunct.across(left.columns(), right.columns())).flatten() {
            Some((left, right)) => Either::Left(KeyPair { left: left.clone(), right: right.clone(), null_safe }),
            None => Either::Right(conjunct),
        }
    })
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
    leaf.get(field::Rows).or_else(|| Some(op::Range::of(leaf)?.rows()))
}

impl op::Range<'_> {
    pub fn rows(&self) -> f64 {
        ((self.end - self.start) / self.step).ceil().max(0.0)
    }

    /// The least and the greatest value.
    pub fn ends(&self) -> (f64, f64) {
        let last = self.start + (self.rows() - 1.0).max(0.0) * self.step;
        (self.start.min(last), self.start.max(last))
    }
}

impl op::Sample<'_> {
    pub fn fraction(&self) -> f64 {
        self.upper_bound - self.lower_bound
    }
}

pub fn only_moves_rows(plan: &Plan) -> bool {
    matches!(plan.op(), Op::Sort | Op::Repartition | Op::RepartitionByExpression | Op::RebalancePartitions)
}

/// The plans whose rows a union or an expansion puts end to end, each with its expression for every output column.
pub fn branches(plan: &Plan) -> Option<Vec<(&Plan, &[Expr])>> {
    match plan.view() {
        View::Union(union) => Some(union.children.into_iter().map(|child| (child, &child.output()[..])).collect()),
        View::Expand(expand) => Some(expand.projections.into_iter().map(|list| (expand.child, list)).collect()),
        _ => None,
    }
}
