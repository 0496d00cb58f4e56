//! What the planner knows about a Catalyst function.

use serde::{Deserialize, Serialize};

use crate::plan::{Name, StructField};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Function {
    /// Catalyst's class name, such as `EqualTo`.
    pub name: Name,
    /// How a call prints, as a [`super::Template`].
    pub prints: Name,
    #[serde(default, skip_serializing_if = "Flags::is_empty")]
    pub flags: Flags,
    /// The fields of an aggregate function's buffer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub buffer: Vec<StructField>,
    /// Tells apart functions that differ only in what is not recorded, such as the code of two UDFs.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub variant: u32,
}

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    #[serde(transparent)]
    pub struct Flags: u16 {
        const NONDETERMINISTIC = 1;
        /// Some input makes it raise an error.
        const MAY_THROW = 1 << 1;
        /// Spark interprets it, which keeps its operator out of whole-stage code generation.
        const INTERPRETED = 1 << 2;
        const PYTHON = 1 << 3;
        /// An aggregate or window function whose result depends on the order of its rows.
        const ORDER_SENSITIVE = 1 << 4;
        const AGGREGATE = 1 << 5;
        const SUBQUERY = 1 << 6;
        const ATTRIBUTE = 1 << 7;

        /// The order and nesting of its arguments mean nothing.
        const COMMUTATIVE = 1 << 8;
        /// Any null argument makes it null.
        const NULL_INTOLERANT = 1 << 9;
        /// An aggregate function written as code, not as expressions.
        const IMPERATIVE = 1 << 10;
        /// An aggregate function whose buffer is a JVM object.
        const OBJECT_BUFFER = 1 << 11;
    }
}

impl Flags {
    /// The flags that an expression takes from its arguments.
    pub const INHERITED: Self = Self::from_bits_retain(0xff);
}

impl Function {
    pub fn new(name: impl Into<Name>, prints: impl Into<Name>, flags: Flags) -> Self {
        Self { name: name.into(), prints: prints.into(), flags, buffer: Vec::new(), variant: 0 }
    }
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}
