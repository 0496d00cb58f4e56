//! What planning must know of Spark itself: its settings, and how it divides files among tasks.

pub mod settings;
pub mod splits;

pub use settings::Settings;
