//! Plans as text and pictures.

mod annotated;
pub mod candidates;
pub mod diff;
pub mod dot;
pub mod report;
mod shape;
mod spark;
mod splits;
pub mod tree;
pub mod words;

pub use annotated::{Annotated, Explained, costs};
pub use shape::{shape, without_ids};
pub use spark::spark;
pub use splits::splits;
pub use words::{columns, counted};
