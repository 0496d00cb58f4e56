//! `plansmith candidates`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use miette::IntoDiagnostic;

use super::options::{DEFAULT_TOP, PlanOptions, candidate_number};
use super::{Outcome, print};
use crate::explain::candidates;
use crate::search::Search;

#[derive(Args)]
pub struct Candidates {
    /// A SQL file or a captured .ron plan
    query: PathBuf,
    /// How many to list. Spark's own plan is always one of them
    #[arg(long, value_name = "K", default_value_t = DEFAULT_TOP, value_parser = candidate_number())]
    top: usize,
    /// Leave out near copies: plans that run their joins and aggregates as a cheaper one does
    #[arg(long)]
    diverse: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    options: PlanOptions,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Table,
    /// With each plan's text
    Json,
}

impl Candidates {
    pub fn run(&self) -> miette::Result<Outcome> {
        let query = self.options.open(&self.query)?;
        let cx = query.context();
        let summaries = candidates::summarize(&Search::new(&cx, &query.plan), self.top, self.diverse)?;
        print(match self.format {
            Format::Table => candidates::table(&summaries),
            Format::Json => serde_json::to_string_pretty(&summaries).into_diagnostic()? + "\n",
        })?;
        Ok(Outcome::Success)
    }
}
