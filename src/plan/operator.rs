//! The signature of an operator, and the types of the rule language.

use std::fmt::{self, Display};

use itertools::Itertools;

use super::view::Known;
use super::{Name, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    Logical,
    Physical,
}

#[derive(Debug, Clone)]
pub struct Operator {
    /// Its position among the operators of its rule set.
    pub index: usize,
    pub name: Name,
    pub phase: Phase,
    pub fields: Vec<Field>,
    pub known: Known,
}

#[derive(Debug, Clone)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub default: Option<Value>,
}

impl Operator {
    pub fn position(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|candidate| candidate.name == field)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Type {
    Bool,
    Number,
    Text,
    Expr,
    /// An operator's input.
    Plan,
    /// A plan that is planned by itself, and is not an input of the operator that holds it.
    Query,
    Relation,
    DataType,
    Partitioning,
    Distribution,
    /// An enum or a record that a rule file declares.
    #[strum(disabled)]
    Named(Name),
    #[strum(disabled)]
    List(Box<Type>),
    #[strum(disabled)]
    Optional(Box<Type>),
    #[strum(disabled)]
    Tuple(Vec<Type>),
    /// In a built-in function's signature: the first or the second of two types that stay the same throughout one call.
    #[strum(disabled)]
    Generic(usize),
    /// The type of an empty list's items and of a mistake already reported. It fits everywhere.
    #[strum(disabled)]
    Unknown,
}

impl Type {
    pub fn list(self) -> Type {
        Self::List(Box::new(self))
    }

    pub fn optional(self) -> Type {
        if matches!(self, Self::Optional(_)) { self } else { Self::Optional(Box::new(self)) }
    }

    /// The type without its `?`.
    pub fn required(&self) -> &Type {
        if let Self::Optional(inner) = self { inner } else { self }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Bool | Self::Number)
    }

    /// Whether a field of this type holds inputs of its operator.
    pub fn holds_inputs(&self) -> bool {
        match self {
            Self::List(inner) | Self::Optional(inner) => **inner == Self::Plan,
            other => *other == Self::Plan,
        }
    }

    pub fn admits(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Generic(_) | Self::Unknown, _) | (Self::Optional(_), Value::None) => true,
            (Self::Optional(inner), _) => inner.admits(value),
            (Self::List(item), Value::List(_) | Value::Exprs(_)) => value.items().all(|value| item.admits(&value)),
            (Self::Tuple(types), Value::List(_) | Value::Exprs(_)) => {
                types.len() == value.count() && types.iter().zip(value.items()).all(|(ty, value)| ty.admits(&value))
            }
            (Self::Bool, Value::Bool(_))
            | (Self::Number, Value::Number(_))
            | (Self::Text, Value::Text(_))
            | (Self::Expr, Value::Expr(_))
            | (Self::Plan, Value::Plan(_))
            | (Self::Query, Value::Query(_))
            | (Self::Relation, Value::Relation(_))
            | (Self::DataType, Value::DataType(_))
            | (Self::Partitioning, Value::Partitioning(_))
            | (Self::Distribution, Value::Distribution(_))
            | (Self::Named(_), Value::Symbol(_) | Value::List(_) | Value::Exprs(_)) => true,
            _ => false,
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::List(item) => write!(f, "[{item}]"),
            Self::Optional(inner) => write!(f, "{inner}?"),
            Self::Tuple(types) => write!(f, "({})", types.iter().format(", ")),
            Self::DataType => f.write_str("data_type"),
            Self::Generic(which) => f.write_str(["T", "U"][*which]),
            Self::Unknown => f.write_str("_"),
            plain => f.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}
