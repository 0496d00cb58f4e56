//! `plansmith splits`

use std::path::PathBuf;

use clap::Args;
use miette::WrapErr;

use super::options::PlanOptions;
use super::{Outcome, print};
use crate::explain;
use crate::search::Search;

#[derive(Args)]
pub struct Splits {
    /// A SQL file or a captured .ron plan
    query: PathBuf,
    #[command(flatten)]
    options: PlanOptions,
}

impl Splits {
    pub fn run(&self) -> miette::Result<Outcome> {
        let query = self.options.open(&self.query)?;
        let cx = query.context();
        let planned = Search::new(&cx, &query.plan).pick(self.options.pick);
        let planned = planned.wrap_err_with(|| format!("cannot plan {}", self.query.display()))?;
        print(explain::splits(&cx, &planned.nodes()))?;
        Ok(Outcome::Success)
    }
}
