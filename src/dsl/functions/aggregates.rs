//! Functions that take an aggregate apart into stages.

use foldhash::HashMap;
use itertools::Itertools;

use super::functions;
use crate::plan::expr::{Flags, Kind, Mode};
use crate::plan::{Expr, Exprs};

functions!(
    /// The aggregate calls in these expressions. Calls of the same value count once.
    fn aggregate_calls(_: &Context, exprs: &[Expr]) -> Exprs {
        let parts = exprs.iter().filter(|expr| expr.has(Flags::AGGREGATE)).flat_map(Expr::walk);
        parts.filter(|part| is_call(part)).unique_by(|call| identity(call)).cloned().collect()
    }

    /// These expressions as grouping keys: each has a name, and each zero and NaN has one form.
    fn grouping_keys(cx: &Context, exprs: &[Expr]) -> Exprs {
        let key = |expr: &Expr| {
            let normalized = expr.with_normalized_floats(&mut || cx.stable_id(("element", expr)));
            match (normalized.id(), expr.id().zip(expr.name())) {
                (Some(_), _) => normalized,
                (None, Some((id, name))) => normalized.alias(id, name.clone()),
                (None, None) => normalized.alias(cx.stable_id(expr), expr.to_string()),
            }
        };
        exprs.iter().map(key).collect()
    }

    /// `exprs` with each of `values` replaced by the column that holds it.
    fn reading(_: &Context, exprs: &Exprs, values: &[Expr], columns: &[Expr]) -> Exprs {
        let moved = values.iter().zip(columns).filter(|(value, column)| value.id() != column.id());
        let moved: HashMap<u64, Expr> = moved.map(|(value, column)| (identity(value), column.to_attribute())).collect();
        match moved.is_empty() {
            true => exprs.clone(),
            false => exprs.iter().map(|expr| expr.replace(&mut |part| moved.get(&identity(part)).cloned())).collect(),
        }
    }

    /// The columns that hold these calls' finished values.
    fn finished(_: &Context, calls: &[Expr]) -> Exprs {
        let column = |call: &Expr| match call.kind() {
            Kind::Aggregate { result, .. } => {
                Expr::attribute(*result, arcstr::literal!("result"), call.data_type().clone(), call.nullable())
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
    fn in_mode(_: &Context, calls: &[Expr], mode: Mode) -> Exprs {
        calls.iter().map(|call| call.in_mode(mode)).collect()
    }

    /// Whether an aggregate call says `DISTINCT`.
    fn is_distinct(_: &Context, call: &Expr) -> bool {
        matches!(call.kind(), Kind::Aggregate { distinct: true, .. })
    }

    /// The arguments of an aggregate call that are not constant.
    fn aggregated_values(_: &Context, call: &Expr) -> Exprs {
        let arguments = call.args().first().map(Expr::args).unwrap_or_default();
        let varies = |argument: &&Expr| argument.has(Flags::ATTRIBUTE | Flags::NONDETERMINISTIC | Flags::SUBQUERY);
        arguments.iter().filter(varies).map(Expr::operand).cloned().collect()
    }

    /// Whether every call's buffer can be overwritten in place: it holds no string and nothing nested.
    fn mutable_buffers(_: &Context, calls: &[Expr]) -> bool {
        functions_of(calls).flat_map(|function| &function.buffer).all(|field| field.data_type.is_mutable())
    }

    /// Whether some call keeps a JVM object as its buffer, as `collect_list` does.
    fn object_buffers(_: &Context, calls: &[Expr]) -> bool {
        functions_of(calls).any(|function| function.flags.contains(Flags::OBJECT_BUFFER))
    }

    /// Whether every call is defined by expressions, from which code can be generated.
    fn declarative(_: &Context, calls: &[Expr]) -> bool {
        functions_of(calls).all(|function| !function.flags.contains(Flags::IMPERATIVE))
    }

    /// Whether any of these expressions calls Python.
    fn calls_python(_: &Context, exprs: &[Expr]) -> bool {
        exprs.iter().any(|expr| expr.has(Flags::PYTHON))
    }
);

fn is_call(expr: &Expr) -> bool {
    matches!(expr.kind(), Kind::Aggregate { .. })
}

/// Equal for expressions that need computing only once.
fn identity(expr: &Expr) -> u64 {
    if expr.deterministic() { expr.meaning() } else { crate::plan::digest(expr) }
}

fn functions_of(calls: &[Expr]) -> impl Iterator<Item = &crate::plan::expr::Function> {
    calls.iter().filter_map(|call| call.args().first()?.function())
}
