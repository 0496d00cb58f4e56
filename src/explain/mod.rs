//! Plans as text and pictures.

mod spark;

pub use spark::spark;
