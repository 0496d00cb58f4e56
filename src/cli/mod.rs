//! The command line: one file for each command.

mod explain;
mod options;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use miette::{IntoDiagnostic, MietteHandlerOpts};

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print a query's physical plan
    Explain(explain::Explain),
}

/// How a command that had good input ended. Bad input is an error, and exits with 2.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Success = 0,
    /// A test, a check or a comparison failed.
    Failure = 1,
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let _ = miette::set_hook(Box::new(|_| Box::new(MietteHandlerOpts::new().wrap_lines(false).build())));
    let _ = rayon::ThreadPoolBuilder::new().stack_size(crate::DEEP_STACK_BYTES).build_global();
    let outcome = crate::with_deep_stack(|| match arguments.command {
        Command::Explain(command) => command.run(),
    });
    ExitCode::from(outcome.map_or_else(
        |report| {
            eprintln!("{report:?}");
            2
        },
        |outcome| outcome as u8,
    ))
}

/// Writes to standard output. A reader that has gone away is no error.
fn print(text: impl std::fmt::Display) -> miette::Result<()> {
    match std::io::stdout().lock().write_all(text.to_string().as_bytes()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => written.into_diagnostic(),
    }
}
