//! The rule language: loading, checking and running `.rules` files.
//!
//! Text is parsed to [`syntax`], checked into a [`RuleSet`], and run in a [`Context`], of which each query has one.

mod check;
mod context;
mod eval;
pub mod functions;
mod load;
pub mod parse;
pub mod program;
pub mod syntax;

pub use context::{Context, Requirement};
pub use eval::{Alternatives, Ask, Attempt, Firing, Standing, Verdict};
pub use load::{RuleFiles, built_in_files};
pub use program::{Rule, RuleKind, RuleSet};
