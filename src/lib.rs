//! A physical planner for Spark SQL whose strategies are rule files.
//!
//! To keep plans under test from Rust, start at [`workbench`].

pub mod builtins;
pub mod cli;
pub mod dsl;
pub mod explain;
pub mod facts;
pub mod lsp;
pub mod memo;
pub mod plan;
pub mod prepare;
pub mod profile;
pub mod query;
pub mod search;
pub mod source;
pub mod spark;
pub mod sql;
pub mod sql_script;
mod stack;
pub mod tables;
pub mod workbench;

pub use stack::with_deep_stack;
