//! The command line: one file for each command.

mod calibrate;
mod candidates;
mod capture;
mod catalog;
mod completions;
mod diff;
mod explain;
mod lsp;
pub mod options;
mod parity;
mod pin;
mod project;
mod report;
mod rules;
mod run;
mod serve;
pub mod spark;
mod splits;
mod test;
mod trace;
mod watch;
mod why;

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{Parser, Subcommand};
use miette::{IntoDiagnostic, MietteHandlerOpts, WrapErr};

use crate::source::without_secrets;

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
    /// List the cheapest plans for a query, beside Spark's own
    Candidates(candidates::Candidates),
    /// Explain why a plan is as it is, or why something else was not chosen
    Why(why::Why),
    /// Compare two plans: of candidates, rule sets, settings or captures
    Diff(diff::Diff),
    /// Show planning step by step
    Trace(trace::Trace),
    /// Write an HTML page of a query's candidates, side by side
    Report(report::Report),
    /// Test every query in a folder against its snapshot and its expectations
    Test(test::Test),
    /// Write the rule that keeps one plan for a query
    Pin(pin::Pin),
    /// Save Spark's optimized logical plan of each query as a plan file
    Capture(capture::Capture),
    /// Export Spark's tables, with their sizes and statistics, as a catalog for .sql queries
    Catalog(catalog::Catalog),
    /// Compare `--pick first` with Spark's own plans
    Parity(parity::Parity),
    /// Run a query on Spark with the chosen plan
    Run(run::Run),
    /// Fit the cost model's prices to this Spark, from a short run
    Calibrate(calibrate::Calibrate),
    /// Build the Spark extension
    #[command(subcommand)]
    Spark(spark::Spark),
    /// Answer the Spark extension on standard input and output
    #[command(hide = true)]
    Serve,
    /// Show the tasks of each scan, and the settings that would change them
    Splits(splits::Splits),
    /// Tools for rule authors
    #[command(subcommand)]
    Rules(rules::Rules),
    /// Serve rule files to an editor, over the Language Server Protocol
    Lsp(lsp::Lsp),
    /// Print a shell's completion script
    Completions(completions::Completions),
}

/// How a command that had good input ended. Bad input is an error, and exits with 2.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Success = 0,
    /// A test, a check or a comparison failed.
    Failure = 1,
}

impl Outcome {
    fn of(passed: bool) -> Self {
        if passed { Self::Success } else { Self::Failure }
    }
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let _ = miette::set_hook(Box::new(|_| Box::new(MietteHandlerOpts::new().wrap_lines(false).build())));
    let run = || match arguments.command {
        Command::Explain(command) => command.run(),
        Command::Candidates(command) => command.run(),
        Command::Why(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Trace(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Test(command) => command.run(),
        Command::Pin(command) => command.run(),
        Command::Capture(command) => command.run(),
        Command::Catalog(command) => command.run(),
        Command::Parity(command) => command.run(),
        Command::Calibrate(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Spark(command) => command.run(),
        Command::Serve => serve::run(),
        Command::Rules(command) => command.run(),
        Command::Splits(command) => command.run(),
        Command::Lsp(command) => command.run(),
        Command::Completions(command) => command.run(),
    };
    let outcome = match crate::stack::deep_threads() {
        Ok(threads) => threads.install(run),
        Err(error) => Err(miette::miette!("cannot start a thread: {error}")),
    };
    ExitCode::from(outcome.map_or_else(
        |report| {
            print_problem(report);
            2
        },
        |outcome| outcome as u8,
    ))
}

/// Whether the reader of standard output has gone away. That is no error: a command still ends with its own status.
static OUTPUT_IS_CLOSED: AtomicBool = AtomicBool::new(false);

fn print(text: impl std::fmt::Display) -> miette::Result<()> {
    match std::io::stdout().lock().write_all(text.to_string().as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => OUTPUT_IS_CLOSED.store(true, Ordering::Relaxed),
        written => written.into_diagnostic().wrap_err("cannot write to standard output")?,
    }
    Ok(())
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
fn tell(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

fn print_problem(problem: impl Into<miette::Report>) {
    tell(format_args!("{:?}", problem.into()));
}

fn print_notes(notes: impl IntoIterator<Item = impl std::fmt::Display>) {
    notes.into_iter().for_each(|note| tell(without_secrets(&format!("note: {note}"))));
}

/// Prints text in which a line's first character may mark it as added or removed. A terminal shows those in colour.
fn print_diff(text: &str) -> miette::Result<()> {
    let coloured = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let paint = |line: &str| match line.get(..2).filter(|_| coloured) {
        // A tree's own branch.
        Some("+-") => format!("{line}\n"),
        Some(start) if start.starts_with('+') => format!("\x1b[32m{line}\x1b[0m\n"),
        Some(start) if start.starts_with('-') => format!("\x1b[31m{line}\x1b[0m\n"),
        _ => format!("{line}\n"),
    };
    print(text.lines().map(paint).collect::<String>())
}
