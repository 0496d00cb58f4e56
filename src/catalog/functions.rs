//! The Catalyst functions that rules can build calls of.

use crate::plan::Expr;

const CLASSES: [&str; 7] = ["And", "Or", "Not", "EqualTo", "EqualNullSafe", "IsNull", "IsNotNull"];

pub fn classes() -> impl Iterator<Item = &'static str> {
    CLASSES.into_iter()
}

pub fn knows(class: &str) -> bool {
    CLASSES.contains(&class)
}

/// A call by Catalyst's class name, if the arguments fit it.
pub fn call(class: &str, args: Vec<Expr>) -> Option<Expr> {
    Some(match (class, &args[..]) {
        ("And", [left, right]) => left.and(right),
        ("Or", [left, right]) => left.or(right),
        ("Not", [operand]) => operand.negate(),
        ("EqualTo", [left, right]) => left.equal_to(right),
        ("EqualNullSafe", [left, right]) => left.equal_null_safe(right),
        ("IsNull", [operand]) => operand.is_null(),
        ("IsNotNull", [operand]) => operand.is_not_null(),
        _ => return None,
    })
}
