//! What is known about the world that a query runs in: settings, tables, files and their statistics.

pub mod functions;
pub mod scale;
pub mod settings;
pub mod splits;
pub mod statistics;
pub mod tables;
mod type_name;

pub use settings::Settings;
