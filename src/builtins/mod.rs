//! What ties the rule language to the planner: the functions that rules call, and the hooks that the search calls.
//!
//! | Module | Job |
//! |---|---|
//! | `functions` | The functions, each declared by its Rust signature |
//! | `hooks`, `budgets` | The `def`s and the constants that a rule set must have |
//! | `context` | One query's rules, settings and facts: the language's host |
//! | `clauses`, `measures`, `printing` | What operators' clauses say of a node |
//! | `rule_files` | The built-in rules |

mod budgets;
mod clauses;
mod context;
pub mod functions;
mod hooks;
mod measures;
mod printing;
mod rule_files;

pub use budgets::Budget;
pub use clauses::Requirement;
pub use context::{Context, Searching};
pub use hooks::{Hooks, JoinInput};
pub use rule_files::{VOCABULARY, built_in_files, export_built_in};
