//! Real Spark: finding it, building the Scala side, and talking to it.

mod installation;
mod jar;
pub mod parity;
mod session;
pub mod wire;

pub use installation::Installation;
pub use session::{Launch, NodeCount, Session};
