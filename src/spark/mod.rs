//! Real Spark: finding it, building the Scala side, talking to it, and having it run chosen plans.

pub mod calibrate;
pub mod execution;
pub mod export;
mod gathering;
mod installation;
mod jar;
pub mod parity;
pub mod race;
mod replay;
mod service;
mod session;
mod wire;

pub use execution::Execution;
pub use installation::Installation;
pub use service::{Planner, Reply, serve};
pub use session::{Launch, NodeCount, PlanningTime, Session};
pub use wire::Wire;
