//! Spark SQL's data types.

use std::fmt::{self, Display};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Name;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DataType {
    Null,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, u8),
    String,
    /// A string whose collation, named here, does not compare bytes.
    Collated(Name),
    Binary,
    Date,
    Timestamp,
    TimestampNtz,
    /// An ANSI interval stored as months, with its units: `year to month`.
    YearMonthInterval(Name),
    /// An ANSI interval stored as microseconds, with its units: `day to second`.
    DayTimeInterval(Name),
    Array(Arc<DataType>),
    Map(Arc<DataType>, Arc<DataType>),
    Struct(Arc<[StructField]>),
    /// Any other type, by the facts that planning reads.
    Other {
        name: Name,
        size: u32,
        orderable: bool,
        mutable: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StructField {
    pub name: Name,
    pub data_type: DataType,
    pub nullable: bool,
}

impl DataType {
    /// The bytes that Spark assumes for a value when it has no statistics.
    pub fn default_size(&self) -> u32 {
        match self {
            Self::Null | Self::Boolean | Self::Byte => 1,
            Self::Short => 2,
            Self::Int | Self::Float | Self::Date | Self::YearMonthInterval(_) => 4,
            Self::Long | Self::Double | Self::Timestamp | Self::TimestampNtz | Self::DayTimeInterval(_) => 8,
            Self::Decimal(..=18, _) => 8,
            Self::Decimal(..) => 16,
            Self::String | Self::Collated(_) => 20,
            Self::Binary => 100,
            Self::Array(_) | Self::Map(..) | Self::Struct(_) => self.parts().map(Self::default_size).sum(),
            Self::Other { size, .. } => *size,
        }
    }

    /// The types directly inside an array, a map or a struct.
    pub fn parts(&self) -> impl Iterator<Item = &DataType> {
        let (pair, fields): ([Option<&DataType>; 2], &[StructField]) = match self {
            Self::Array(element) => ([Some(element), None], &[]),
            Self::Map(key, value) => ([Some(key), Some(value)], &[]),
            Self::Struct(fields) => ([None, None], fields),
            _ => ([None, None], &[]),
        };
        pair.into_iter().flatten().chain(fields.iter().map(|field| &field.data_type))
    }

    /// Whether this type, or one at any depth inside it, passes the test.
    pub fn contains(&self, test: &impl Fn(&DataType) -> bool) -> bool {
        test(self) || self.parts().any(|part| part.contains(test))
    }

    pub fn is_integral(&self) -> bool {
        matches!(self, Self::Byte | Self::Short | Self::Int | Self::Long)
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integral() || self.is_floating() || matches!(self, Self::Decimal(..))
    }

    pub fn is_string(&self) -> bool {
        matches!(self, Self::String | Self::Collated(_))
    }

    pub fn is_orderable(&self) -> bool {
        !self.contains(&|part| matches!(part, Self::Map(..) | Self::Other { orderable: false, .. }))
    }

    /// Whether equal values have equal bytes, which hashing needs.
    pub fn is_binary_stable(&self) -> bool {
        !self.contains(&|part| matches!(part, Self::Collated(_)))
    }

    /// Whether a value can be overwritten in place in an `UnsafeRow`.
    pub fn is_mutable(&self) -> bool {
        match self {
            Self::String | Self::Collated(_) | Self::Binary | Self::Array(_) | Self::Map(..) | Self::Struct(_) => false,
            Self::Other { mutable, .. } => *mutable,
            _ => true,
        }
    }
}

/// Spark's `simpleString`.
impl Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Null => "void",
            Self::Boolean => "boolean",
            Self::Byte => "tinyint",
            Self::Short => "smallint",
            Self::Int => "int",
            Self::Long => "bigint",
            Self::Float => "float",
            Self::Double => "double",
            Self::String => "string",
            Self::Binary => "binary",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::TimestampNtz => "timestamp_ntz",
            Self::Other { name, .. } => name,
            Self::Decimal(precision, scale) => return write!(f, "decimal({precision},{scale})"),
            Self::Collated(collation) => return write!(f, "string collate {collation}"),
            Self::YearMonthInterval(units) | Self::DayTimeInterval(units) => return write!(f, "interval {units}"),
            Self::Array(element) => return write!(f, "array<{element}>"),
            Self::Map(key, value) => return write!(f, "map<{key},{value}>"),
            Self::Struct(fields) => return write!(f, "struct<{}>", fields.iter().format(",")),
        })
    }
}

impl Display for StructField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.name, self.data_type)
    }
}
