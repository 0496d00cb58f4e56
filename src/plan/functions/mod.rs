//! The Catalyst functions that SQL text and rules can build calls of, typed as Spark types them.
//!
//! A call that is built here equals the one that capture would record.

pub mod build;
pub mod coercion;
mod constant;
mod fold;
mod result;
mod signature;

pub use build::cast;
pub use constant::Constant;
pub use fold::{as_of_now, evaluate};
use signature::TABLE;
pub use signature::{Family, Signature};

use crate::plan::Expr;

pub fn classes() -> impl Iterator<Item = &'static str> {
    TABLE.by_class.keys().copied()
}

pub fn knows(class: &str) -> bool {
    TABLE.by_class.contains_key(class)
}

/// A call by Catalyst's class name, if the arguments fit it or can be cast to fit.
pub fn call(class: &str, args: Vec<Expr>) -> Option<Expr> {
    TABLE.by_class.get(class)?.iter().find_map(|signature| signature.call(None, &args, true))
}

/// The names that SQL can call.
pub fn names() -> impl Iterator<Item = &'static str> {
    TABLE.by_name.keys().copied()
}

/// The signatures that go by a lower-case SQL name or operator, in the order in which they are tried.
pub fn named(name: &str) -> &'static [Signature] {
    TABLE.by_name.get(name).map_or(&[], Vec::as_slice)
}

/// What sort of function a call is of, if it is in the table.
pub fn family(call: &Expr) -> Option<Family> {
    Some(TABLE.by_class.get(call.class())?.first()?.family)
}

/// Like [`Expr::with_args`], but works out again whether the result can be null.
pub fn with_args(expr: &Expr, args: Vec<Expr>) -> Expr {
    let nullable = match (expr.class(), &args[..]) {
        ("Cast", [operand]) => operand.nullable() || build::cast_can_give_null(operand.data_type(), expr.data_type()),
        ("SortOrder" | "WindowExpression" | "AggregateExpression", [first, ..]) => first.nullable(),
        (class, _) => match TABLE.by_class.get(class).and_then(|signatures| signatures.first()) {
            Some(signature) => signature.nullable(&args),
            None => return expr.with_args(args),
        },
    };
    expr.with_args(args).with_nullable(nullable)
}
