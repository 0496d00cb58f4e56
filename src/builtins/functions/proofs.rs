//! What is certain about a logical plan's rows. These rest on footers and on whole small tables, never on a sample.

use std::sync::Arc;

use super::functions;
use crate::builtins::Context;
use crate::facts::proof::table;
use crate::plan::expr::Flags;
use crate::plan::{AttributeSet, Expr, JoinType, Op, Plan, Relation};

functions!(
    /// The most rows that a logical plan can have.
    fn row_bound(cx: &Context, plan: &Plan) -> Option<f64> {
        cx.facts.proof(plan).most_rows().map(|rows| rows as f64)
    }

    /// The most bytes that the values of `columns` can take, over all the rows of a logical plan.
    fn byte_bound(cx: &Context, plan: &Plan, columns: &[Expr]) -> Option<f64> {
        cx.facts.proof(plan).most_bytes(columns).map(|bytes| bytes as f64)
    }

    /// Whether no two rows of a logical plan can agree on all of `columns`.
    fn proven_unique(cx: &Context, plan: &Plan, columns: &[Expr]) -> bool {
        cx.facts.proof(plan).is_unique_on(&AttributeSet::of(columns))
    }

    /// Whole numbers between which an expression lies, over a logical plan's rows. They are exact up to 2^53.
    fn value_bounds(cx: &Context, plan: &Plan, expr: &Expr) -> Option<(f64, f64)> {
        cx.facts.proof(plan).bounds(expr)?.as_floats()
    }

    /// Whether some row of `inputs` could make an expression raise an error. Arithmetic within proven bounds cannot.
    fn can_raise(cx: &Context, inputs: Vec<&Plan>, expr: &Expr) -> bool {
        expr.has(Flags::MAY_THROW) && {
            let proofs = inputs.into_iter().map(|input| cx.facts.proof(input));
            let pairs = proofs.reduce(|left, right| left.join(&right, JoinType::Cross, &[]).into());
            pairs.is_none_or(|proof| proof.can_raise(expr))
        }
    }

    /// Whether some row could make one of a node's own expressions raise an error.
    fn may_fail(cx: &Context, node: &Plan) -> bool {
        node.own_flags().contains(Flags::MAY_THROW)
            && node.expressions().into_iter().any(|expr| can_raise(cx, node.children().iter().collect(), expr))
    }

    /// Whether a leaf's files hold no null in a column.
    fn holds_no_null(leaf: &Plan, column: &Expr) -> bool {
        table::holds_no_null(leaf, column)
    }

    /// Whether every row of a leaf was tested, and none passed all the conditions.
    fn none_pass(leaf: &Plan, conditions: &[Expr]) -> bool {
        table::none_pass(leaf, conditions)
    }

    /// Exactly how many of a leaf's rows pass all the conditions, if every row was tested against them.
    fn rows_passing(leaf: &Plan, conditions: &[Expr]) -> Option<f64> {
        table::rows_passing(leaf, conditions).map(|rows| rows as f64)
    }

    /// Whether Spark reads a leaf's column just as it was written, and its footers can be believed.
    fn is_faithful(leaf: &Plan, column: &Expr) -> bool {
        table::is_faithful(leaf, column)
    }

    /// Whether a table has metadata columns, skips bad files, or has a format that is not Spark's own.
    fn is_irregular(relation: &Relation) -> bool {
        relation.irregular
    }

    /// Whether two plans' scans list the same files, so that what is proven of one holds for the other.
    fn same_files(one: &Plan, other: &Plan) -> bool {
        let tables = |plan| Plan::walk(plan).filter(|node| node.is(Op::FileRelation)).filter_map(Plan::relation);
        tables(one).zip(tables(other)).all(|(one, other)| Arc::ptr_eq(one, other))
    }

    /// The range of which each whole number occurs just once in `key`, among a leaf's rows that pass `filters`.
    fn run_of_keys(leaf: &Plan, filters: &[Expr], key: &Expr) -> Option<(f64, f64)> {
        table::run_of_keys(leaf, filters, key)?.as_floats()
    }
);
