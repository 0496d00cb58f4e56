//! How Rust's types appear in the rule language.

use std::sync::Arc;

use crate::plan::expr::Mode;
use crate::plan::properties::{Distribution, Partitioning};
use crate::plan::{DataType, Expr, Exprs, Field, JoinType, Name, Plan, Relation, Type, Value};

/// In a built-in function's signature: a value of any type, the same throughout one call.
pub type T = Value;

/// Like [`T`], for a second type.
pub struct U(Value);

impl From<U> for Value {
    fn from(value: U) -> Value {
        value.0
    }
}

impl Argument<'_> for U {
    fn from_value(value: &Value) -> Option<Self> {
        Some(Self(value.clone()))
    }

    fn from_expr(expr: &Expr) -> Option<Self> {
        Some(Self(expr.clone().into()))
    }
}

/// A list of [`T`], for a function that need not copy it.
pub struct List<'a>(pub &'a Value);

impl Typed for List<'_> {
    fn ty() -> Type {
        T::ty().list()
    }
}

impl<'a> Argument<'a> for List<'a> {
    fn from_value(value: &'a Value) -> Option<Self> {
        Some(Self(value))
    }
}

/// A plan that is not an input of the operator that holds it.
#[derive(Clone)]
pub struct Query(pub Plan);

impl From<Query> for Value {
    fn from(query: Query) -> Value {
        Value::Query(query.0)
    }
}

pub trait Typed {
    fn ty() -> Type;

    /// A parameter of this type. An optional one may be left out.
    fn parameter(name: &str) -> Field {
        let default = matches!(Self::ty(), Type::Optional(_)).then_some(Value::None);
        Field { name: name.into(), ty: Self::ty(), default }
    }
}

pub trait Argument<'a>: Sized {
    fn from_value(value: &'a Value) -> Option<Self>;

    /// From an item of an unboxed list of expressions.
    fn from_expr(_: &'a Expr) -> Option<Self> {
        None
    }
}

macro_rules! typed {
    ($($rust:ty => $ty:expr),* $(,)?) => {$(
        impl Typed for $rust {
            fn ty() -> Type {
                $ty
            }
        }
    )*};
}

typed! {
    bool => Type::Bool, f64 => Type::Number, str => Type::Text, String => Type::Text, Name => Type::Text,
    Expr => Type::Expr, Exprs => Type::Expr.list(), Plan => Type::Plan, Arc<Relation> => Type::Relation,
    Relation => Type::Relation, DataType => Type::DataType, Partitioning => Type::Partitioning,
    Distribution => Type::Distribution, T => Type::Generic(0), U => Type::Generic(1), Query => Type::Query,
    JoinType => Type::Named("join_type".into()), Mode => Type::Named("aggregate_mode".into()),
}

impl<A: Typed + ?Sized> Typed for &A {
    fn ty() -> Type {
        A::ty()
    }
}

impl<A: Typed> Typed for Option<A> {
    fn ty() -> Type {
        A::ty().optional()
    }
}

impl<A: Typed> Typed for [A] {
    fn ty() -> Type {
        A::ty().list()
    }
}

impl<A: Typed> Typed for Vec<A> {
    fn ty() -> Type {
        A::ty().list()
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),+)),*) => {$(
        impl<$($part: Typed),+> Typed for ($($part,)+) {
            fn ty() -> Type {
                Type::Tuple(vec![$($part::ty()),+])
            }
        }

        impl<$($part: Into<Value>),+> From<($($part,)+)> for Value {
            fn from(tuple: ($($part,)+)) -> Value {
                Value::taking(&mut [$(tuple.$index.into()),+])
            }
        }
    )*};
}

tuples!((A 0, B 1), (A 0, B 1, C 2), (A 0, B 1, C 2, D 3));

macro_rules! arguments {
    ($($rust:ty: $pattern:pat => $converted:expr),* $(,)?) => {$(
        impl<'a> Argument<'a> for $rust {
            fn from_value(value: &'a Value) -> Option<Self> {
                if let $pattern = value { $converted } else { None }
            }
        }
    )*};
}

arguments! {
    bool: Value::Bool(value) => Some(*value),
    f64: Value::Number(number) => Some(*number),
    &'a str: Value::Text(text) => Some(text),
    &'a [Expr]: Value::Exprs(exprs) => Some(exprs),
    &'a Exprs: Value::Exprs(exprs) => Some(exprs),
    Exprs: Value::Exprs(exprs) => Some(exprs.clone()),
    &'a Plan: Value::Plan(plan) => Some(plan),
    Query: Value::Query(plan) => Some(Query(plan.clone())),
    &'a Relation: Value::Relation(relation) => Some(relation),
    &'a Arc<Relation>: Value::Relation(relation) => Some(relation),
    &'a DataType: Value::DataType(data_type) => Some(data_type),
    &'a Partitioning: Value::Partitioning(partitioning) => Some(partitioning),
    &'a Distribution: Value::Distribution(distribution) => Some(distribution),
    JoinType: Value::Symbol(name) => name.parse().ok(),
    Mode: Value::Symbol(name) => name.parse().ok(),
}

impl<'a> Argument<'a> for &'a Expr {
    fn from_value(value: &'a Value) -> Option<Self> {
        value.as_expr()
    }

    fn from_expr(expr: &'a Expr) -> Option<Self> {
        Some(expr)
    }
}

impl<'a> Argument<'a> for Value {
    fn from_value(value: &'a Value) -> Option<Self> {
        Some(value.clone())
    }

    fn from_expr(expr: &'a Expr) -> Option<Self> {
        Some(expr.clone().into())
    }
}

impl<'a, A: Argument<'a>> Argument<'a> for Option<A> {
    fn from_value(value: &'a Value) -> Option<Self> {
        if value.is_none() { Some(None) } else { A::from_value(value).map(Some) }
    }

    fn from_expr(expr: &'a Expr) -> Option<Self> {
        A::from_expr(expr).map(Some)
    }
}

impl<'a, A: Argument<'a>, B: Argument<'a>> Argument<'a> for (A, B) {
    fn from_value(value: &'a Value) -> Option<Self> {
        match value {
            Value::Exprs(pair) => A::from_expr(pair.first()?).zip(B::from_expr(pair.get(1)?)),
            Value::List(pair) => A::from_value(pair.first()?).zip(B::from_value(pair.get(1)?)),
            _ => None,
        }
    }
}

impl<'a, A: Argument<'a>, B: Argument<'a>, C: Argument<'a>> Argument<'a> for (A, B, C) {
    fn from_value(value: &'a Value) -> Option<Self> {
        let Value::List(parts) = value else { return None };
        Some((A::from_value(parts.first()?)?, B::from_value(parts.get(1)?)?, C::from_value(parts.get(2)?)?))
    }
}

impl<'a, A: Argument<'a>> Argument<'a> for Vec<A> {
    fn from_value(value: &'a Value) -> Option<Self> {
        match value {
            Value::Exprs(exprs) => exprs.iter().map(A::from_expr).collect(),
            Value::List(items) => items.iter().map(A::from_value).collect(),
            _ => None,
        }
    }
}

macro_rules! borrowed {
    ($($rust:ty),*) => {$(
        impl From<&$rust> for Value {
            fn from(value: &$rust) -> Value {
                value.clone().into()
            }
        }
    )*};
}

borrowed!(Plan, Expr, Arc<Relation>, Partitioning, Distribution);
