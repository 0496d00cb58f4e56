//! The rule language: loading, checking and running `.rules` files.
//!
//! Text is parsed to [`syntax`], checked into a [`RuleSet`], and run in a [`Context`], of which each query has one.

mod check;
mod context;
mod eval;
pub mod format;
pub mod functions;
mod hooks;
mod join_order;
pub mod lint;
mod load;
mod measures;
pub mod parse;
pub mod program;
pub mod symbols;
pub mod syntax;

pub use context::{Context, Requirement};
pub use eval::{Alternatives, Ask, Attempt, Firing, Observer, Standing, Verdict};
pub use hooks::Hook;
pub use load::{ParsedRules, RuleFiles, built_in_files, export_built_in, is_price_list, is_rule_file};
pub use program::{Rule, RuleKind, RuleSet};
