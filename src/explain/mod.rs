//! Plans as text and pictures.

pub mod diff;
mod spark;
mod words;

pub use spark::spark;
pub use words::{columns, counted};
