//! A physical planner for Spark SQL whose strategies are rule files.
//!
//! To keep plans under test from Rust, start at [`workbench`].

pub mod catalog;
pub mod cli;
pub mod dsl;
pub mod estimate;
pub mod explain;
pub mod lsp;
pub mod memo;
pub mod plan;
pub mod prepare;
pub mod query;
pub mod search;
pub mod source;
pub mod spark;
pub mod sql;
pub mod sql_script;
pub mod workbench;

/// Enough stack for the deepest plan or rule that the limits allow. Only the part that is used takes memory.
const DEEP_STACK_BYTES: usize = 512 << 20;

/// Runs recursive work on a stack that is deep enough for any accepted input.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(DEEP_STACK_BYTES / 2, DEEP_STACK_BYTES, work)
}
