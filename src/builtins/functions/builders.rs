//! Functions that build the expressions that are not plain calls. A call is written by its class: `Add(a, b)`.

use super::{T, functions};
use crate::builtins::Context;
use crate::plan::expr::Role;
use crate::plan::functions::build::{self, Frame};
use crate::plan::functions::{self as table, Constant};
use crate::plan::{Builder, DataType, Expr, Plan, Value};

functions!(
    /// A bool, a text or a number as a literal. A whole number is an `int` if it fits one, and else a `bigint`.
    fn literal(value: T) -> Expr {
        let number = |number: f64| {
            let fitting = [DataType::Int, DataType::Long].into_iter().filter(|_| number.fract() == 0.0);
            fitting.chain([DataType::Double]).find_map(|data_type| Constant::Floating(number).literal(&data_type))
        };
        match value {
            Value::Bool(value) => Expr::boolean(value),
            Value::Text(text) => Expr::literal(text, DataType::String),
            other => other.as_number().and_then(number).unwrap_or(Expr::null(DataType::Null)),
        }
    }

    /// The null of a type.
    fn null_of(data_type: &DataType) -> Expr {
        Expr::null(data_type.clone())
    }

    /// A type as DDL writes it, such as "bigint" or "decimal(12, 2)"; `void` if the text names none.
    fn type_named(name: &str) -> DataType {
        DataType::parse(name).unwrap_or(DataType::Null)
    }

    /// The precision and the scale of a decimal expression.
    fn decimal_digits(expr: &Expr) -> Option<(f64, f64)> {
        let DataType::Decimal(precision, scale) = *expr.data_type() else { return None };
        Some((precision.into(), scale.into()))
    }

    /// An expression as another type. One of that type already is left alone.
    fn cast(expr: &Expr, to: &DataType) -> Expr {
        table::cast(expr, to)
    }

    /// Spark's `MakeDecimal`: the decimal whose digits are those of a `bigint`.
    fn make_decimal(unscaled: &Expr, precision: f64, scale: f64) -> Expr {
        build::make_decimal(unscaled, precision as u8, scale as u8)
    }

    /// A field of a struct, by its position.
    fn struct_field(whole: &Expr, position: f64) -> Option<Expr> {
        build::field(whole, position as usize)
    }

    /// A new column that holds an expression's value.
    fn alias(cx: &Context, expr: &Expr, name: &str) -> Expr {
        expr.operand().alias(cx.fresh_id(), name)
    }

    /// An alias that has the name and the id of `column`, so that whatever read the column reads `expr` instead.
    fn redefined(column: &Expr, expr: &Expr) -> Expr {
        column.id().zip(column.name()).map_or_else(|| expr.clone(), |(id, name)| expr.alias(id, name.clone()))
    }

    /// A call of an aggregate function, such as `Sum(x)`, as an aggregate expression.
    fn aggregate(cx: &Context, call: &Expr, distinct: Option<bool>, filter: Option<&Expr>) -> Expr {
        build::aggregate(call, distinct == Some(true), filter, cx.fresh_id())
    }

    /// An aggregate expression or a window function, over a window with Spark's default frame, or that in `rows`.
    fn over(function: &Expr, partition: &[Expr], order: &[Expr], rows: Option<bool>) -> Expr {
        let frame = Frame::default_for(function, !order.is_empty());
        build::window(function, partition, order, &Frame { rows: rows.unwrap_or(frame.rows), ..frame })
    }

    /// A sort order. Nulls come first in an ascending one, unless `nulls_first` says otherwise.
    fn sort_order(key: &Expr, ascending: bool, nulls_first: Option<bool>) -> Expr {
        key.sort_order(ascending, nulls_first.unwrap_or(ascending))
    }

    /// The one value that a plan of one column puts out.
    fn scalar_subquery(cx: &Context, plan: &Plan) -> Expr {
        build::subquery(cx.fresh_id(), plan, Role::Scalar, Vec::new())
    }
);
