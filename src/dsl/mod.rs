//! The rule language: parsing, checking, formatting and running `.rules` files. It knows no planner.
//!
//! Text is parsed to [`syntax`], checked against a [`Vocabulary`] into a [`RuleSet`], and run for a [`Host`].

mod check;
pub mod format;
mod host;
pub mod lint;
mod load;
pub mod parse;
pub mod program;
mod run;
pub mod symbols;
pub mod syntax;

pub use host::{Builtin, Host, Names, Pure, Signature, Vocabulary};
pub use load::{ParsedRules, RuleFiles, is_price_list, is_rule_file};
pub use program::{Rule, RuleKind};
pub use run::{Ask, Attempt, Firing, Machine, Observer, RuleSet, Running, Standing, Verdict};
pub use syntax::Stage;
