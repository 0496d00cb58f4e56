//! `plansmith rules coverage`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use crate::cli::options::PlanOptions;
use crate::cli::{Outcome, print};
use crate::explain::{columns, counted};
use crate::workbench::coverage::RuleCoverage;
use crate::workbench::queries_in;

#[derive(Args)]
#[command(after_help = "With --rules, only those rules are counted. The exit status is 1 if any rule lacks a case.")]
pub struct Coverage {
    /// Queries, or folders of them
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// List the rules that have both cases too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    options: PlanOptions,
}

impl Coverage {
    pub fn run(&self) -> miette::Result<Outcome> {
        let queries = self.folders.iter().map(|folder| queries_in(folder, self.options.catalog.as_deref()));
        let queries: Vec<_> = queries.flatten_ok().try_collect()?;
        let mut rules = self.options.workbench(&queries)?.coverage(&queries)?;
        rules.retain(|rule| self.options.rules.rules.is_empty() || !rule.built_in);
        let row = |rule: &RuleCoverage| {
            let fired = if rule.fired { "fired" } else { "NEVER FIRED" };
            let missed =
                rule.missed.map_or("unconditional", |missed| if missed { "near miss" } else { "NO NEAR MISS" });
            [rule.name.to_string(), fired.to_owned(), missed.to_owned(), rule.span.to_string()]
        };
        print(columns(rules.iter().filter(|rule| self.all || !rule.is_complete()).map(row)))?;
        let complete = rules.iter().filter(|rule| rule.is_complete()).count();
        print(format_args!(
            "{complete} of {} covered by {}\n",
            counted(rules.len(), "rule"),
            counted(queries.len(), "query")
        ))?;
        Ok(Outcome::of(complete == rules.len()))
    }
}
