//! `--watch`: runs a command again whenever one of its inputs is saved.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::Duration;

use clap::Args;
use itertools::Itertools;
use miette::{IntoDiagnostic, WrapErr};
use notify::{Event, RecursiveMode, Watcher};

use super::{OUTPUT_IS_CLOSED, Outcome, print, print_problem, tell};

/// An editor saves in several steps. The command runs once they have stopped for this long.
const QUIET: Duration = Duration::from_millis(10);

const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";

#[derive(Args, Clone, Copy)]
pub struct WatchOption {
    /// Run again whenever a query, a rule file or the catalog changes
    #[arg(long)]
    watch: bool,
}

impl WatchOption {
    /// Runs `command` once or, with `--watch`, until the process is stopped. `inputs` are files and folders.
    pub fn run(
        self,
        inputs: impl Iterator<Item = PathBuf>,
        command: impl Fn() -> miette::Result<Outcome>,
    ) -> miette::Result<Outcome> {
        if !self.watch {
            return command();
        }
        let resolve =
            |path: PathBuf| path.canonicalize().into_diagnostic().wrap_err(format!("cannot watch {}", path.display()));
        let inputs: Vec<PathBuf> = inputs.map(resolve).try_collect()?;
        let (sender, changes) = mpsc::channel();
        let watched = inputs.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let is_input = |path: &PathBuf| {
                watched.iter().any(|input| path == input || path.starts_with(input) && is_source(path))
            };
            if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_input)) {
                let _ = sender.send(());
            }
        })
        .into_diagnostic()?;
        // Saving may replace a file, so its folder is watched. Whole folders come last, so that they stay recursive.
        for input in inputs.iter().sorted_by_key(|input| input.is_dir()) {
            let (folder, depth) = match input.parent().filter(|_| !input.is_dir()) {
                Some(folder) => (folder, RecursiveMode::NonRecursive),
                None => (input.as_path(), RecursiveMode::Recursive),
            };
            watcher.watch(folder, depth).into_diagnostic()?;
        }
        loop {
            print(if std::io::stdout().is_terminal() { CLEAR_SCREEN } else { "" })?;
            command().err().into_iter().for_each(print_problem);
            if OUTPUT_IS_CLOSED.load(Ordering::Relaxed) {
                return Ok(Outcome::Success);
            }
            tell("watching for changes; Ctrl-C stops");
            changes.recv().into_diagnostic()?;
            while changes.recv_timeout(QUIET).is_ok() {}
        }
    }
}

fn is_source(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| ["rules", "sql", "ron", "snap"].iter().any(|known| end.eq_ignore_ascii_case(known)))
}
