//! What an operator's field, or a rule's variable, holds.

use std::fmt::{self, Display};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use itertools::{Either, Itertools};

use super::expr::Mode;
use super::properties::{Distribution, Partitioning};
use super::{DataType, Expr, Exprs, Name, Plan, Relation};

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Number(f64),
    Text(Name),
    /// A member of an enum.
    Symbol(Name),
    Expr(Expr),
    /// A list of nothing but expressions, the empty list included. It is the commonest kind, so it is kept unboxed.
    Exprs(Exprs),
    /// Any other list, tuple or record.
    List(Arc<[Value]>),
    Plan(Plan),
    Query(Plan),
    Relation(Arc<Relation>),
    DataType(Arc<DataType>),
    Partitioning(Partitioning),
    Distribution(Distribution),
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Self::taking(&mut items.into_iter().collect::<smallvec::SmallVec<[Value; 8]>>())
    }

    /// A list that takes these values, and leaves none in their places.
    pub fn taking(items: &mut [Value]) -> Value {
        let unboxed = |item: &mut Value| match std::mem::take(item) {
            Self::Expr(expr) => expr,
            _ => Expr::boolean(false),
        };
        match items {
            [] => Self::Exprs(Exprs::default()),
            _ if items.iter().all(|item| matches!(item, Self::Expr(_))) => {
                Self::Exprs(items.iter_mut().map(unboxed).collect())
            }
            _ => Self::List(items.iter_mut().map(std::mem::take).collect()),
        }
    }

    /// Whether it owns nothing.
    #[inline(always)]
    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::None | Self::Bool(_) | Self::Number(_))
    }

    pub fn symbol(name: impl Into<Name>) -> Value {
        Self::Symbol(name.into())
    }

    /// The items of a list, tuple or record; nothing for any other value.
    pub fn items(&self) -> impl ExactSizeIterator<Item = Value> + '_ {
        match self {
            Self::List(items) => Either::Left(items.iter().cloned()),
            other => Either::Right(other.as_exprs().iter().cloned().map(Self::Expr)),
        }
    }

    pub fn item(&self, index: usize) -> Option<Value> {
        match self {
            Self::List(items) => items.get(index).cloned(),
            other => other.as_exprs().get(index).cloned().map(Self::Expr),
        }
    }

    pub fn contains(&self, item: &Value) -> bool {
        match self {
            Self::List(items) => items.contains(item),
            other => item.as_expr().is_some_and(|expr| other.as_exprs().contains(expr)),
        }
    }

    pub fn count(&self) -> usize {
        self.items().len()
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// Whether it is none or an empty list, which Spark does not print.
    pub fn is_blank(&self) -> bool {
        self.is_none() || matches!(self, Self::Exprs(exprs) if exprs.is_empty())
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    /// A text, or the name of an enum's member.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) | Self::Symbol(text) = self { Some(text) } else { None }
    }

    pub fn as_expr(&self) -> Option<&Expr> {
        if let Self::Expr(expr) = self { Some(expr) } else { None }
    }

    pub fn as_exprs(&self) -> &[Expr] {
        if let Self::Exprs(exprs) = self { exprs } else { &[] }
    }

    pub fn as_plan(&self) -> Option<&Plan> {
        if let Self::Plan(plan) | Self::Query(plan) = self { Some(plan) } else { None }
    }

    /// Calls `visit` on every expression at the top of this value or of the lists in it.
    pub fn for_each_expr<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        match self {
            Self::Expr(expr) => visit(expr),
            Self::Exprs(exprs) => exprs.iter().for_each(visit),
            Self::List(items) => items.iter().for_each(|item| item.for_each_expr(visit)),
            Self::Partitioning(partitioning) => partitioning.keys().iter().for_each(visit),
            _ => {}
        }
    }

    pub fn map_exprs(&self, map: &mut impl FnMut(&Expr) -> Expr) -> Value {
        match self {
            Self::Expr(expr) => Self::Expr(map(expr)),
            Self::Exprs(exprs) => Self::Exprs(exprs.iter().map(map).collect()),
            Self::List(items) => Self::List(items.iter().map(|item| item.map_exprs(map)).collect()),
            Self::Partitioning(partitioning) => partitioning.with_keys(partitioning.keys().iter().map(map)).into(),
            other => other.clone(),
        }
    }

    /// The inputs that this value holds: a plan, or a list of plans.
    pub fn inputs(&self) -> impl Iterator<Item = &Plan> {
        let values = if let Self::List(items) = self { items } else { std::slice::from_ref(self) };
        values.iter().filter_map(|value| if let Self::Plan(plan) = value { Some(plan) } else { None })
    }

    pub fn map_inputs(&self, map: &mut impl FnMut(&Plan) -> Plan) -> Value {
        match self {
            Self::Plan(plan) => Self::Plan(map(plan)),
            Self::List(items) if self.inputs().next().is_some() => {
                Self::List(items.iter().map(|item| item.map_inputs(map)).collect())
            }
            other => other.clone(),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::None => {}
            Self::Bool(value) => value.hash(state),
            Self::Number(number) => number.to_bits().hash(state),
            Self::Text(text) | Self::Symbol(text) => text.hash(state),
            Self::Expr(expr) => expr.hash(state),
            Self::Exprs(exprs) => exprs.hash(state),
            Self::List(items) => items.hash(state),
            Self::Plan(plan) | Self::Query(plan) => plan.hash(state),
            Self::Relation(relation) => relation.identity.hash(state),
            Self::DataType(data_type) => data_type.hash(state),
            Self::Partitioning(partitioning) => partitioning.hash(state),
            Self::Distribution(distribution) => distribution.hash(state),
        }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Bool(value) => value.fmt(f),
            Self::Number(number) if number.abs() >= 1e21 => write!(f, "{number:.2e}"),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) | Self::Symbol(text) => f.write_str(text),
            Self::Expr(expr) => expr.fmt(f),
            Self::Exprs(exprs) => write!(f, "[{}]", exprs.iter().format(", ")),
            Self::List(items) => write!(f, "[{}]", items.iter().format(", ")),
            Self::Plan(plan) | Self::Query(plan) => f.write_str(plan.name()),
            Self::Relation(relation) => f.write_str(&relation.name),
            Self::DataType(data_type) => data_type.fmt(f),
            Self::Partitioning(partitioning) => partitioning.fmt(f),
            Self::Distribution(distribution) => distribution.fmt(f),
        }
    }
}

macro_rules! value_from {
    ($($rust:ty => $variant:ident),* $(,)?) => {$(
        impl From<$rust> for Value {
            fn from(value: $rust) -> Value {
                Value::$variant(value.into())
            }
        }
    )*};
}

value_from! {
    bool => Bool, f64 => Number, Name => Text, String => Text, &str => Text, Expr => Expr, Exprs => Exprs,
    &[Expr] => Exprs, Plan => Plan, Arc<Relation> => Relation, DataType => DataType, Partitioning => Partitioning,
    Distribution => Distribution,
}

impl From<Mode> for Value {
    fn from(mode: Mode) -> Value {
        Value::symbol(<&str>::from(mode))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::None, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Value {
        Value::taking(&mut items.into_iter().map(Into::into).collect::<Vec<Value>>())
    }
}
