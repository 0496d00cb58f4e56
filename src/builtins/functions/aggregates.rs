//! Functions that take an aggregate apart into stages.

use itertools::Itertools;

use super::functions;
use crate::builtins::Context;
use crate::plan::expr::{Flags, Function, Kind, Mode};
use crate::plan::{Expr, ExprId, Exprs, Name};

functions!(
    /// The aggregate calls in these expressions. Calls of the same value count once.
    fn aggregate_calls(exprs: &[Expr]) -> Exprs {
        let parts = exprs.iter().filter(|expr| expr.has(Flags::AGGREGATE)).flat_map(Expr::walk);
        parts.filter(|part| is_call(part)).unique_by(|call| call.identity()).cloned().collect()
    }

    /// These expressions as grouping keys: each has a name, and each zero and NaN has one form.
    fn grouping_keys(cx: &Context, exprs: &[Expr]) -> Exprs {
        exprs.iter().map(|expr| as_key(cx, expr, expr.id())).collect()
    }

    /// Like `grouping_keys`, but a column that has to be normalized becomes a new one.
    fn distinct_keys(cx: &Context, exprs: &[Expr]) -> Exprs {
        exprs.iter().map(|expr| as_key(cx, expr, None)).collect()
    }

    /// The columns that hold these calls' finished values. Only those that are printed need to be `named`.
    fn finished(calls: &[Expr], named: Option<bool>) -> Exprs {
        let column = |call: &Expr| match (call.kind(), call.args()) {
            (Kind::Aggregate { result, .. }, [function, ..]) => {
                let name = if named == Some(true) { function.to_string().into() } else { Name::new() };
                Expr::attribute(*result, name, call.data_type().clone(), call.nullable())
            }
            _ => call.clone(),
        };
        calls.iter().map(column).collect()
    }

    /// The columns that carry these calls' unfinished values from one stage to the next.
    fn buffers(cx: &Context, calls: &[Expr]) -> Exprs {
        let mut columns = Vec::new();
        for call in calls {
            let (Kind::Aggregate { result, .. }, [function, ..]) = (call.kind(), call.args()) else { continue };
            for (position, field) in function.function().into_iter().flat_map(|known| &known.buffer).enumerate() {
                let id = cx.stable_id((result, function, position));
                columns.push(Expr::attribute(id, field.name.clone(), field.data_type.clone(), field.nullable));
            }
        }
        columns.into()
    }

    /// The same calls as one stage runs them. Only a stage that sees the input's rows applies a `FILTER`.
    fn in_mode(calls: &[Expr], mode: Mode) -> Exprs {
        calls.iter().map(|call| call.in_mode(mode)).collect()
    }

    /// Whether an aggregate call says `DISTINCT`.
    fn is_distinct(call: &Expr) -> bool {
        matches!(call.kind(), Kind::Aggregate { distinct: true, .. })
    }

    /// The arguments of an aggregate call that are not constant.
    fn aggregated_values(call: &Expr) -> Exprs {
        let arguments = call.args().first().map(Expr::args).unwrap_or_default();
        let varies = |argument: &&Expr| argument.has(Flags::ATTRIBUTE | Flags::NONDETERMINISTIC | Flags::SUBQUERY);
        arguments.iter().filter(varies).map(Expr::operand).cloned().collect()
    }

    /// Whether every call's buffer can be overwritten in place: it holds no string and nothing nested.
    fn mutable_buffers(calls: &[Expr]) -> bool {
        functions_of(calls).flat_map(|function| &function.buffer).all(|field| field.data_type.is_mutable())
    }

    /// Whether some call keeps a JVM object as its buffer, as `collect_list` does.
    fn object_buffers(calls: &[Expr]) -> bool {
        functions_of(calls).any(|function| function.flags.contains(Flags::OBJECT_BUFFER))
    }

    /// Whether every call is defined by expressions, from which code can be generated.
    fn declarative(calls: &[Expr]) -> bool {
        functions_of(calls).all(|function| !function.flags.contains(Flags::IMPERATIVE))
    }
);

fn as_key(cx: &Context, expr: &Expr, id: Option<ExprId>) -> Expr {
    let normalized = expr.with_normalized_floats(&mut || cx.stable_id(("element", expr)));
    let name = || expr.name().cloned().unwrap_or_else(|| expr.to_string().into());
    if normalized.id().is_some() {
        normalized
    } else {
        normalized.alias(id.unwrap_or_else(|| cx.stable_id(expr)), name())
    }
}

fn is_call(expr: &Expr) -> bool {
    matches!(expr.kind(), Kind::Aggregate { .. })
}

fn functions_of(calls: &[Expr]) -> impl Iterator<Item = &Function> {
    calls.iter().filter_map(|call| call.args().first()?.function())
}
