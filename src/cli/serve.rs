//! `plansmith serve`, which the extension starts.

use miette::IntoDiagnostic;

use super::Outcome;
use crate::spark::{Wire, serve};

pub fn run() -> miette::Result<Outcome> {
    Wire::open(std::io::stdin(), std::io::stdout()).and_then(serve).into_diagnostic()?;
    Ok(Outcome::Success)
}
