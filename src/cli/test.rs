//! `plansmith test`

use std::path::PathBuf;

use clap::Args;

use super::options::PlanOptions;
use super::watch::WatchOption;
use super::{Outcome, print, print_diff, print_notes};
use crate::source::{Problem, write_atomically};
use crate::workbench::{TestOptions, queries_in};

#[derive(Args)]
pub struct Test {
    /// A folder of .sql and .ron queries
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Only queries whose path within DIR holds this text
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// Write the snapshots that are missing or have changed, and remove the stale ones
    #[arg(long)]
    update: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    watch: WatchOption,
    #[command(flatten)]
    options: PlanOptions,
}

impl Test {
    pub fn run(&self) -> miette::Result<Outcome> {
        self.watch.run(self.options.inputs().chain([self.folder.clone()]), || self.run_once())
    }

    fn run_once(&self) -> miette::Result<Outcome> {
        let queries = queries_in(&self.folder, self.options.catalog.as_deref())?;
        let options =
            TestOptions { filter: self.filter.clone(), update: self.update, propose: std::env::var_os("CI").is_none() };
        let report = self.options.workbench(&queries)?.test(&self.folder, &queries, &options)?;
        if report.cases.is_empty() {
            return Err(Problem::new(format!(
                "no query in {} has `{}` in its name",
                self.folder.display(),
                self.filter
            ))
            .into());
        }
        if let Some(path) = &self.junit {
            write_atomically(path, report.to_junit()?)?;
        }
        print_notes(&report.notes);
        print_diff(&report.to_string())?;
        if report.has_new_plans {
            print("to accept the new plans, run again with --update\n")?;
        }
        report.problems().map_or(Ok(Outcome::of(report.passed())), |problems| Err(problems.into()))
    }
}
