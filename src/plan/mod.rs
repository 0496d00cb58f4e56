//! Expressions, types, plan trees and the plan file. Everything else builds on this module.
//!
//! Logical and physical plans share one generic tree, [`Plan`]: an [`Operator`] that a rule file declares, and a
//! [`Value`] for each of its fields. Rust reads and builds nodes through the typed [`view`]s.

mod builder;
mod canonical;
pub mod convert;
mod data_type;
pub mod expr;
pub mod file;
mod fingerprint;
pub mod functions;
mod node;
mod operator;
pub mod properties;
pub mod proven;
pub mod readings;
pub mod relation;
mod synonyms;
mod type_name;
mod value;
pub mod view;

use std::hash::{BuildHasher, Hash, Hasher};

pub use builder::Builder;
pub use canonical::Canonical;
pub use data_type::{DataType, StructField};
pub use expr::{AttributeSet, Expr, ExprId, Exprs};
pub use fingerprint::fingerprint;
pub use node::{JoinType, Origin, PerPlan, Plan};
pub use operator::{Field, Operator, Phase, Type};
pub use relation::Relation;
pub use synonyms::Synonyms;
pub use value::Value;
pub use view::op::{self, Op, View};
pub use view::{Trait, field};

/// A shared, immutable string.
pub type Name = arcstr::ArcStr;

/// The number of an entry in a plan file. Spark finds its own object again by it.
pub type Handle = u32;

/// A 64-bit digest that stands for a value within one process. Nothing is ordered by it, or stored.
pub fn digest(value: impl Hash) -> u64 {
    let mut digester = digester();
    value.hash(&mut digester);
    digester.finish()
}

fn digester() -> impl Hasher {
    foldhash::quality::FixedState::with_seed(0).build_hasher()
}
