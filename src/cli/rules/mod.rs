//! `plansmith rules`: tools for rule authors.

mod check;
mod coverage;
mod export;
mod fmt;
mod list;
mod verify;

use clap::Subcommand;

use super::Outcome;

#[derive(Subcommand)]
pub enum Rules {
    /// Check rule files, and warn of rules that are shadowed or unreachable
    Check(check::Check),
    /// Format rule files in place
    Fmt(fmt::Fmt),
    /// List the rules in the order in which they are tried
    List(list::List),
    /// Find the rules that never fire, or never have a near miss, over some queries
    Coverage(coverage::Coverage),
    /// Check on Spark that the rules do not change any query's rows
    Verify(verify::Verify),
    /// Write the built-in rules to a folder, to read or to edit
    Export(export::Export),
}

impl Rules {
    pub fn run(&self) -> miette::Result<Outcome> {
        match self {
            Self::Check(command) => command.run(),
            Self::Fmt(command) => command.run(),
            Self::List(command) => command.run(),
            Self::Coverage(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::Export(command) => command.run(),
        }
    }
}
