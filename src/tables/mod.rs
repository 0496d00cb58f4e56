//! Where facts come from: the tables that a catalog declares, and their files. No other module reads data.

pub mod catalog;
pub mod scale;
pub mod statistics;
