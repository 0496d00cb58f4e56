//! Plans as text and pictures.

mod annotated;
pub mod candidates;
pub mod diff;
mod spark;
pub mod tree;
pub mod words;

pub use annotated::{Annotated, Explained, costs};
pub use spark::spark;
pub use words::{columns, counted};
