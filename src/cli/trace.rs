//! `plansmith trace`

use std::path::PathBuf;

use clap::Args;

use super::options::{CandidateOptions, PlanOptions};
use super::{Outcome, print_diff, print_notes};
use crate::search::Search;
use crate::workbench::trace::trace;

#[derive(Args)]
pub struct Trace {
    /// A SQL file or a captured .ron plan
    query: PathBuf,
    #[command(flatten)]
    candidate: CandidateOptions,
    #[command(flatten)]
    options: PlanOptions,
}

impl Trace {
    pub fn run(&self) -> miette::Result<Outcome> {
        let query = self.options.open(&self.query)?;
        let cx = query.context();
        let search = Search::new(&cx, &query.plan);
        let planned = search.select(self.candidate.selection(self.options.pick))?;
        print_notes(search.lapsed_pin(Some(&query.name)));
        print_diff(&trace(&cx, &query.plan, &planned)?)?;
        Ok(Outcome::Success)
    }
}
