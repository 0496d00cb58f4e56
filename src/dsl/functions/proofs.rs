//! What is certain about a logical plan's rows. These rest on footers and on whole small tables, never on a sample.

use std::sync::Arc;

use super::functions;
use crate::dsl::Context;
use crate::estimate::proofs;
use crate::plan::expr::{Flags, Kind};
use crate::plan::{Expr, Plan};

functions!(
    /// Whether some row of `inputs` could make an expression raise an error. Arithmetic within proven bounds cannot.
    fn can_raise(cx: &Context, inputs: Vec<&Plan>, expr: &Expr) -> bool {
        raises(cx, &inputs, expr)
    }

    /// Whether some row could make one of a node's own expressions raise an error.
    fn may_fail(cx: &Context, node: &Plan) -> bool {
        node.own_flags().contains(Flags::MAY_THROW)
            && node.expressions().into_iter().any(|expr| can_raise(cx, node.children().iter().collect(), expr))
    }

    /// Whether a leaf's files hold no null in a column.
    fn holds_no_null(_: &Context, leaf: &Plan, column: &Expr) -> bool {
        proofs::holds_no_null(leaf, column)
    }

    /// Whether every row of a leaf was tested, and none passed all the conditions.
    fn none_pass(_: &Context, leaf: &Plan, conditions: &[Expr]) -> bool {
        proofs::none_pass(leaf, conditions)
    }

    /// Whether two plans' scans list the same files, so that what is proven of one holds for the other.
    fn same_files(_: &Context, one: &Plan, other: &Plan) -> bool {
        let tables = |plan| Plan::walk(plan).filter(|node| node.is("FileRelation")).filter_map(Plan::relation);
        tables(one).zip(tables(other)).all(|(one, other)| Arc::ptr_eq(one, other))
    }

    /// The range of which each whole number occurs just once in `key`, among a leaf's rows that pass `filters`.
    fn run_of_keys(_: &Context, leaf: &Plan, filters: &[Expr], key: &Expr) -> Option<(f64, f64)> {
        proofs::run_of_keys(leaf, filters, key)
    }
);

/// The functions whose only error is an overflow.
const ARITHMETIC: [&str; 9] =
    ["Add", "Subtract", "Multiply", "UnaryMinus", "Cast", "MakeDecimal", "DateAdd", "DateSub", "Sum"];

fn raises(cx: &Context, inputs: &[&Plan], expr: &Expr) -> bool {
    let (call, filter) = match (expr.kind(), expr.args()) {
        _ if !expr.has(Flags::MAY_THROW) => return false,
        (Kind::Aggregate { .. }, [call, filter @ ..]) => (call, filter),
        _ => (expr, &[][..]),
    };
    let is_bounded = || {
        ARITHMETIC.contains(&call.class())
            && inputs.iter().any(|input| cx.estimator.proven_range(input, expr).is_some())
    };
    call.function().is_some_and(|function| function.flags.contains(Flags::MAY_THROW)) && !is_bounded()
        || call.args().iter().chain(filter).any(|part| raises(cx, inputs, part))
}
