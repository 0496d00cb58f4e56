//! How the rule language's types relate.

use crate::plan::{Type, Value};

/// Whether a value of one type may stand where another is expected.
pub fn fits(found: &Type, expected: &Type) -> bool {
    match (found, expected) {
        (Type::Unknown, _) | (_, Type::Unknown | Type::Generic(_)) => true,
        (_, Type::Optional(inner)) => fits(found.required(), inner),
        (Type::List(found), Type::List(expected)) => fits(found, expected),
        (Type::Tuple(found), Type::Tuple(expected)) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(found, expected)| fits(found, expected))
        }
        _ => found == expected,
    }
}

/// The narrowest type that both fit.
pub fn common(one: &Type, other: &Type) -> Option<Type> {
    match (one, other) {
        (Type::Unknown, known) | (known, Type::Unknown) => Some(known.clone()),
        (Type::Optional(_), _) | (_, Type::Optional(_)) => common(one.required(), other.required()).map(Type::optional),
        (Type::List(one), Type::List(other)) => common(one, other).map(Type::list),
        (Type::Tuple(one), Type::Tuple(other)) if one.len() == other.len() => {
            one.iter().zip(other).map(|(one, other)| common(one, other)).collect::<Option<_>>().map(Type::Tuple)
        }
        _ => (one == other).then(|| one.clone()),
    }
}

/// Which of `T` and `U` is in a parameter of type `declared`, and what it stands for in a value of type `found`.
pub fn generic_part<'a>(declared: &Type, found: &'a Type) -> Option<(usize, &'a Type)> {
    match (declared, found) {
        (Type::Generic(which), _) => Some((*which, found)),
        (Type::Optional(declared), _) => generic_part(declared, found.required()),
        (Type::List(declared), Type::List(found)) => generic_part(declared, found),
        _ => None,
    }
}

pub fn substitute(declared: &Type, generic: &[Type; 2]) -> Type {
    match declared {
        Type::Generic(which) => generic[*which].clone(),
        Type::Optional(inner) => substitute(inner, generic).optional(),
        Type::List(item) => substitute(item, generic).list(),
        Type::Tuple(parts) => Type::Tuple(parts.iter().map(|part| substitute(part, generic)).collect()),
        other => other.clone(),
    }
}

/// The type of a literal.
pub fn of_constant(value: &Value) -> Type {
    match value {
        Value::Bool(_) => Type::Bool,
        Value::Number(_) => Type::Number,
        Value::Text(_) => Type::Text,
        _ => Type::Unknown.optional(),
    }
}
