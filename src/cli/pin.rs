//! `plansmith pin`

use std::path::PathBuf;

use clap::Args;

use super::options::{CandidateOptions, PlanOptions};
use super::{Outcome, print};
use crate::search::Search;
use crate::source::write_atomically;

#[derive(Args)]
pub struct Pin {
    /// A SQL file or a captured .ron plan
    query: PathBuf,
    #[command(flatten)]
    candidate: CandidateOptions,
    /// Write the pin to this file, and not to standard output
    #[arg(long, short, value_name = "FILE.rules")]
    out: Option<PathBuf>,
    #[command(flatten)]
    options: PlanOptions,
}

impl Pin {
    pub fn run(&self) -> miette::Result<Outcome> {
        let query = self.options.open(&self.query)?;
        let cx = query.context();
        let search = Search::new(&cx, &query.plan);
        let selection = self.candidate.selection(self.options.pick);
        let pin = search.write_pin(&query.name, &search.select(selection)?)?;
        let text = format!("/// Keeps {selection}, whatever the literals and the statistics become.\n{pin}");
        match &self.out {
            Some(path) => write_atomically(path, text)?,
            None => print(text)?,
        }
        Ok(Outcome::Success)
    }
}
