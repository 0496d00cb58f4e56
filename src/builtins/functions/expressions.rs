//! Functions on expressions.

use super::functions;
use crate::plan::{AttributeSet, DataType, Expr, Exprs};

functions!(
    /// The attributes by which a parent reads these columns.
    fn attributes(columns: &Exprs) -> Exprs {
        if columns.iter().all(Expr::is_attribute) {
            columns.clone()
        } else {
            columns.iter().map(Expr::to_attribute).collect()
        }
    }

    /// The same attributes, able to be null.
    fn nullable(columns: &[Expr]) -> Exprs {
        columns.iter().map(|column| column.with_nullable(true)).collect()
    }

    /// The parts of a condition that `AND` joins.
    fn conjuncts(condition: Option<&Expr>) -> Exprs {
        condition.map(Expr::conjuncts).unwrap_or_default().into()
    }

    /// The conditions joined by `AND`, if there are any.
    fn conjunction(conditions: &[Expr]) -> Option<Expr> {
        Expr::all(conditions.iter().cloned())
    }

    /// Whether an expression gives the same result each time that it sees the same row.
    fn deterministic(expr: &Expr) -> bool {
        expr.deterministic()
    }

    /// Whether two expressions compute the same value, however they are written.
    fn same_value(one: &Expr, other: &Expr) -> bool {
        one.same_value(other)
    }

    /// Whether an expression reads no attribute but these.
    fn reads_only(expr: &Expr, columns: &[Expr]) -> bool {
        expr.reads_only(&AttributeSet::of(columns))
    }

    /// An expression's type.
    fn data_type(expr: &Expr) -> DataType {
        expr.data_type().clone()
    }

    /// The calls in some expressions that compute a decimal, as opposed to choosing one.
    fn decimal_operations(expressions: &[Expr]) -> f64 {
        let parts = expressions.iter().flat_map(Expr::walk);
        let decimals = parts.filter(|part| matches!(part.data_type(), DataType::Decimal(..)));
        let computes =
            |call: &&Expr| matches!(call.class(), "Add" | "Subtract" | "Multiply" | "Divide" | "Sum" | "Average");
        decimals.filter(computes).count() as f64
    }

    /// Whether rows can be sorted on these keys.
    fn orderable(keys: &[Expr]) -> bool {
        keys.iter().all(|key| key.data_type().is_orderable())
    }

    /// Whether equal keys have equal bytes, which a collation can spoil.
    fn hashable(keys: &[Expr]) -> bool {
        keys.iter().all(|key| key.data_type().is_binary_stable())
    }
);
