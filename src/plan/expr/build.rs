//! Constructors for the expressions that planning itself makes.

use std::sync::{Arc, LazyLock};

use super::{Expr, ExprId, Flags, Function, Kind, Literal};
use crate::plan::{DataType, Name};

/// A function as capture records it, so that a built call equals a captured one.
macro_rules! function {
    ($name:literal, $prints:literal $(, $flag:ident)*) => {{
        static FUNCTION: LazyLock<Arc<Function>> =
            LazyLock::new(|| Arc::new(Function::new($name, $prints, Flags::empty() $(| Flags::$flag)*)));
        Kind::Call(FUNCTION.clone())
    }};
}

impl Expr {
    pub fn attribute(id: ExprId, name: impl Into<Name>, data_type: DataType, nullable: bool) -> Expr {
        Self::new(Kind::Attribute { id, name: name.into() }, [], data_type, nullable)
    }

    pub fn alias(&self, id: ExprId, name: impl Into<Name>) -> Expr {
        Self::new(Kind::Alias { id, name: name.into() }, [self.clone()], self.data_type().clone(), self.nullable())
    }

    /// A literal from the text that Spark prints for it. Dates, times and intervals need [`Expr::stored_literal`].
    pub fn literal(text: impl ToString, data_type: DataType) -> Expr {
        Self::new(Kind::Literal(Literal { text: Some(text.to_string().into()), stored: None }), [], data_type, false)
    }

    pub fn stored_literal(text: impl Into<Name>, stored: i64, data_type: DataType) -> Expr {
        Self::new(Kind::Literal(Literal { text: Some(text.into()), stored: Some(stored) }), [], data_type, false)
    }

    pub fn null(data_type: DataType) -> Expr {
        Self::new(Kind::Literal(Literal { text: None, stored: None }), [], data_type, true)
    }

    pub fn boolean(value: bool) -> Expr {
        Self::literal(value, DataType::Boolean)
    }

    pub fn sort_order(&self, ascending: bool, nulls_first: bool) -> Expr {
        Self::new(Kind::SortOrder { ascending, nulls_first }, [self.clone()], self.data_type().clone(), self.nullable())
    }

    pub fn ascending(&self) -> Expr {
        self.sort_order(true, true)
    }

    pub fn and(&self, other: &Expr) -> Expr {
        predicate(function!("And", "({0} AND {1})", COMMUTATIVE), [self.clone(), other.clone()])
    }

    pub fn or(&self, other: &Expr) -> Expr {
        predicate(function!("Or", "({0} OR {1})", COMMUTATIVE), [self.clone(), other.clone()])
    }

    pub fn negate(&self) -> Expr {
        predicate(function!("Not", "NOT {0}", NULL_INTOLERANT), [self.clone()])
    }

    pub fn equal_to(&self, other: &Expr) -> Expr {
        predicate(function!("EqualTo", "({0} = {1})", NULL_INTOLERANT), [self.clone(), other.clone()])
    }

    pub fn equal_null_safe(&self, other: &Expr) -> Expr {
        Self::new(function!("EqualNullSafe", "({0} <=> {1})"), [self.clone(), other.clone()], DataType::Boolean, false)
    }

    pub fn is_null(&self) -> Expr {
        Self::new(function!("IsNull", "isnull({0})"), [self.clone()], DataType::Boolean, false)
    }

    pub fn is_not_null(&self) -> Expr {
        Self::new(function!("IsNotNull", "isnotnull({0})"), [self.clone()], DataType::Boolean, false)
    }

    pub fn coalesce(&self, fallback: &Expr) -> Expr {
        let (args, nullable) = ([self.clone(), fallback.clone()], self.nullable() && fallback.nullable());
        Self::new(function!("Coalesce", "coalesce({0}, {1})"), args, self.data_type().clone(), nullable)
    }

    /// Spark's `Literal.default`: the value that stands in for null in a null-safe join key.
    pub fn default_of(data_type: &DataType) -> Expr {
        let written = |text: &str| Self::literal(text, data_type.clone());
        let zero = |text: &str| Self::stored_literal(text, 0, data_type.clone());
        let inner = || data_type.parts().map(|part| Self::default_of(part).to_string()).collect::<Vec<_>>().join(",");
        match data_type {
            DataType::Null | DataType::Other { .. } => Self::null(data_type.clone()),
            DataType::Boolean => written("false"),
            DataType::Byte | DataType::Short | DataType::Int | DataType::Long => written("0"),
            DataType::Float | DataType::Double => written("0.0"),
            DataType::Decimal(_, scale @ ..=6) => written(&format!("{:.*}", usize::from(*scale), 0.0)),
            DataType::Decimal(_, scale) => written(&format!("0E-{scale}")),
            DataType::String | DataType::Collated(_) => written(""),
            DataType::Binary => written("0x"),
            DataType::Date => zero("1970-01-01"),
            DataType::Timestamp | DataType::TimestampNtz => zero("1970-01-01 00:00:00"),
            DataType::YearMonthInterval(_) => zero("INTERVAL '0-0' YEAR TO MONTH"),
            DataType::DayTimeInterval(_) => zero("INTERVAL '0 00:00:00' DAY TO SECOND"),
            DataType::Array(_) => written("[]"),
            DataType::Map(..) => written("map(keys: [], values: [])"),
            DataType::Struct(_) => written(&format!("[{}]", inner())),
        }
    }
}

/// A boolean call that is null only if an argument is.
fn predicate<const N: usize>(kind: Kind, args: [Expr; N]) -> Expr {
    let nullable = args.iter().any(Expr::nullable);
    Expr::new(kind, args, DataType::Boolean, nullable)
}
