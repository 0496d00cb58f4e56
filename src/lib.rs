//! A physical planner for Spark SQL whose strategies are rule files.

pub mod catalog;
pub mod estimate;
pub mod plan;
pub mod source;
pub mod spark;
pub mod sql_script;
