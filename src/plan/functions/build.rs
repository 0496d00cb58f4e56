//! The expressions that take more than a class and arguments to build.

use std::sync::Arc;

use super::Constant;
use super::coercion::as_decimal;
use crate::plan::DataType::{self, *};
use crate::plan::expr::{Flags, Function, Kind, Mode, Role, Subquery};
use crate::plan::{Expr, ExprId, Plan};

fn call(class: &str, prints: &str, flags: Flags, args: Vec<Expr>, data_type: DataType, nullable: bool) -> Expr {
    Expr::new(Kind::Call(Arc::new(Function::new(class, prints, flags))), args, data_type, nullable)
}

/// A literal is cast at once, and a value of the type is left as it is.
pub fn cast(operand: &Expr, to: &DataType) -> Expr {
    let from = operand.data_type();
    if from == to {
        return operand.clone();
    }
    Constant::of(operand).and_then(|constant| constant.literal(to)).unwrap_or_else(|| {
        let flags = Flags::NULL_INTOLERANT | if always_casts(from, to) { Flags::empty() } else { Flags::MAY_THROW };
        let nullable = operand.nullable() || cast_can_give_null(from, to);
        call("Cast", &format!("cast({{0}} as {to})"), flags, vec![operand.clone()], to.clone(), nullable)
    })
}

pub fn try_cast(operand: &Expr, to: &DataType) -> Expr {
    if always_casts(operand.data_type(), to) {
        return cast(operand, to);
    }
    call(
        "TryCast",
        &format!("try_cast({{0}} as {to})"),
        Flags::NULL_INTOLERANT,
        vec![operand.clone()],
        to.clone(),
        true,
    )
}

/// Whether every value of one numeric type is a value of another.
pub fn widens(from: &DataType, to: &DataType) -> bool {
    match (as_decimal(from), as_decimal(to)) {
        _ if from.is_integral() && to.is_integral() => from.default_size() <= to.default_size(),
        (Some((p1, s1)), Some((p2, s2))) => !to.is_integral() && p1 - s1 <= p2 - s2 && s1 <= s2,
        _ => *to == Double && matches!(from, Byte | Short | Int | Float),
    }
}

fn always_casts(from: &DataType, to: &DataType) -> bool {
    matches!((from, to), (_, String) | (Null, _) | (Timestamp | TimestampNtz, Date))
        || from.is_numeric() && to.is_floating()
        || widens(from, to)
}

pub(super) fn cast_can_give_null(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        (Null, _) | (_, String) | (String, Binary) | (Timestamp, Date) | (Date, Timestamp) => false,
        (String | Date, _) | (_, Date) => true,
        (_, Decimal(..)) => !widens(from, to),
        _ => to.is_integral() && from.is_numeric() && !from.is_integral(),
    }
}

/// The decimal whose digits are those of a `bigint`.
pub fn make_decimal(unscaled: &Expr, precision: u8, scale: u8) -> Expr {
    let (prints, flags) =
        (format!("MakeDecimal({{0}},{precision},{scale})"), Flags::MAY_THROW | Flags::NULL_INTOLERANT);
    call("MakeDecimal", &prints, flags, vec![unscaled.clone()], Decimal(precision, scale), unscaled.nullable())
}

/// A field of a struct, or that field of each struct in an array.
pub fn field(whole: &Expr, position: usize) -> Option<Expr> {
    let (class, fields) = match whole.data_type() {
        Struct(fields) => ("GetStructField", fields),
        Array(element) => {
            if let Struct(fields) = &**element {
                ("GetArrayStructFields", fields)
            } else {
                return None;
            }
        }
        _ => return None,
    };
    let field = fields.get(position)?;
    let data_type =
        if class == "GetStructField" { field.data_type.clone() } else { Array(field.data_type.clone().into()) };
    let prints = format!("{{0}}.{}", field.name.replace('{', "{{"));
    Some(call(
        class,
        &prints,
        Flags::NULL_INTOLERANT,
        vec![whole.clone()],
        data_type,
        whole.nullable() || field.nullable,
    ))
}

/// `First`, `Last`, `Lag` or the like, passing over nulls.
pub fn ignoring_nulls(call: &Expr) -> Expr {
    let Some(function) = call.function() else { return call.clone() };
    let prints = function.prints.replace(", false)", ", true)").into();
    call.with_kind(Kind::Call(Arc::new(Function { prints, variant: 1, ..function.clone() })))
}

pub fn aggregate(function: &Expr, distinct: bool, filter: Option<&Expr>, result: ExprId) -> Expr {
    let args: Vec<Expr> = [function].into_iter().chain(filter).cloned().collect();
    let kind = Kind::Aggregate { mode: Mode::Complete, distinct, result };
    Expr::new(kind, args, function.data_type().clone(), function.nullable())
}

/// Where a window's frame begins or ends.
#[derive(Debug, Clone, PartialEq)]
pub enum Bound {
    UnboundedPreceding,
    CurrentRow,
    UnboundedFollowing,
    /// Negative before the current row.
    Offset(Expr),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    /// Whether the bounds count rows, and not values of the sort key.
    pub rows: bool,
    pub from: Bound,
    pub to: Bound,
}

impl Frame {
    /// The frame that Spark gives a function when the query names none.
    pub fn default_for(function: &Expr, ordered: bool) -> Self {
        let (rows, to) = match function.class() {
            "AggregateExpression" | "CumeDist" | "NthValue" if ordered => (false, Bound::CurrentRow),
            "AggregateExpression" => (true, Bound::UnboundedFollowing),
            _ => (true, Bound::CurrentRow),
        };
        match (function.class(), function.args()) {
            ("Lag" | "Lead", [_, offset, ..]) => {
                Self { rows, from: Bound::Offset(offset.clone()), to: Bound::Offset(offset.clone()) }
            }
            _ => Self { rows, from: Bound::UnboundedPreceding, to },
        }
    }
}

/// `function` is an aggregate expression, or a call of a window function.
pub fn window(function: &Expr, partition: &[Expr], order: &[Expr], frame: &Frame) -> Expr {
    let part = |class: &str, prints: &str, args| call(class, prints, Flags::empty(), args, Null, false);
    let bound = |bound: &Bound| match bound {
        Bound::Offset(offset) => offset.clone(),
        named => part(&format!("{named:?}"), &format!("{named:?}$()").to_lowercase(), Vec::new()),
    };
    let prints = format!("specifiedwindowframe({}Frame, {{0}}, {{1}})", if frame.rows { "Row" } else { "Range" });
    let specified = part("SpecifiedWindowFrame", &prints, vec![bound(&frame.from), bound(&frame.to)]);
    let definition =
        part("WindowSpecDefinition", "windowspecdefinition({0..})", [partition, order, &[specified]].concat());
    let whole = frame.from == Bound::UnboundedPreceding && frame.to == Bound::UnboundedFollowing;
    let mut flags = Flags::empty();
    flags.set(Flags::ORDER_SENSITIVE, function.class() == "AggregateExpression" && frame.rows && !whole);
    let args = vec![function.clone(), definition.with_nullable(true)];
    call("WindowExpression", "{0} {1}", flags, args, function.data_type().clone(), function.nullable())
}

/// `args` are what the role tests, then what the plan reads of the query around it.
pub fn subquery(id: ExprId, plan: &Plan, role: Role, args: Vec<Expr>) -> Expr {
    let (prints, data_type) = match (&role, plan.output().first()) {
        (Role::Scalar, column) => {
            (format!("scalar-subquery#{id} [{{0..}}]"), column.map_or(Null, |column| column.data_type().clone()))
        }
        (Role::Exists, _) => (format!("exists#{id} [{{0..}}]"), Boolean),
        (Role::In, _) => (format!("{{0}} IN (list#{id} [])"), Boolean),
        (Role::Pruning { .. }, _) => (format!("dynamicpruning#{id} [{{0}}]"), Boolean),
    };
    let nullable = matches!(role, Role::Scalar | Role::In);
    let subquery = Subquery { id, plan: plan.clone(), role, prints: prints.into() };
    Expr::new(Kind::Subquery(Arc::new(subquery)), args, data_type, nullable)
}

pub fn variable(name: &str, id: ExprId, data_type: DataType) -> Expr {
    let prints = format!("lambda {}#{id}", name.replace('{', "{{"));
    call("NamedLambdaVariable", &prints, Flags::empty(), Vec::new(), data_type, true)
}

/// Its type is that of its body.
pub fn lambda(body: Expr, variables: impl IntoIterator<Item = Expr>) -> Expr {
    let (data_type, args) = (body.data_type().clone(), [body].into_iter().chain(variables).collect());
    call("LambdaFunction", "lambdafunction({0..}, false)", Flags::empty(), args, data_type, true)
}

/// A call that equals no other, as each `rand()` draws numbers of its own.
pub fn apart(call: &Expr, variant: u32) -> Expr {
    call.function()
        .map_or(call.clone(), |function| call.with_kind(Kind::Call(Arc::new(Function { variant, ..function.clone() }))))
}
