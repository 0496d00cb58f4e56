//! What rewrites of joins need in order to take plans and conditions apart.

use super::functions;
use crate::builtins::Context;
use crate::plan::expr::Role;
use crate::plan::functions::build;
use crate::plan::{DataType, Expr, Exprs, Plan};

functions!(
    /// Whether a node must stay as Spark plans it.
    fn is_sealed(cx: &Context, node: &Plan) -> bool {
        cx.facts.is_sealed(node)
    }

    /// Whether the query computes the same rows elsewhere too, so that Spark can run the two as one.
    fn is_repeated(cx: &Context, plan: &Plan) -> bool {
        cx.findings.repeated.borrow().contains(&cx.canonical.of(plan))
    }

    /// Whether any of a node's own expressions holds a subquery.
    fn runs_a_subquery(node: &Plan) -> bool {
        !node.subqueries().is_empty()
    }

    /// Whether a condition is dynamic pruning by the keys of `source`.
    fn is_pruning_by(condition: &Expr, source: &Plan) -> bool {
        let role = condition.as_subquery().map(|subquery| &subquery.role);
        matches!(role, Some(Role::Pruning { build_keys, .. }) if build_keys.iter().all(|key| key.reads_only(source.columns())))
    }

    /// Whether two attributes or aliases stand for one column.
    fn same_column(one: &Expr, other: &Expr) -> bool {
        one.id().is_some() && one.id() == other.id()
    }

    /// The parts of a condition that `OR` joins.
    fn disjuncts(condition: &Expr) -> Exprs {
        condition.disjuncts().into()
    }

    /// The conditions joined by `OR`, if there are any.
    fn disjunction(conditions: &[Expr]) -> Option<Expr> {
        Expr::any(conditions.iter().cloned())
    }

    /// Whether equal values always have equal bytes: no floats, no collations and nothing nested.
    fn is_plain(data_type: &DataType) -> bool {
        use DataType::*;
        data_type.is_integral()
            || matches!(data_type, Boolean | Decimal(..) | String | Binary | Date | Timestamp | TimestampNtz)
            || matches!(data_type, Null | YearMonthInterval(_) | DayTimeInterval(_))
    }

    /// Whether a type is `tinyint`, `smallint`, `int` or `bigint`.
    fn is_integral(data_type: &DataType) -> bool {
        data_type.is_integral()
    }

    /// Whether a type is an integer, a decimal or a float.
    fn is_numeric(data_type: &DataType) -> bool {
        data_type.is_numeric()
    }

    /// Whether every value of one numeric type is a value of another.
    fn widens(from: &DataType, to: &DataType) -> bool {
        build::widens(from, to)
    }

    /// An expression as another type, or null where it does not fit.
    fn try_cast(expr: &Expr, to: &DataType) -> Expr {
        build::try_cast(expr, to)
    }

    /// The least and the greatest value that an expression is expected to take over a logical plan's rows.
    fn expected_range(cx: &Context, plan: &Plan, expr: &Expr) -> Option<(f64, f64)> {
        cx.facts.estimator().range(plan, expr)
    }
);
