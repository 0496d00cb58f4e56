//! `plansmith report`

use std::path::{Path, PathBuf};

use clap::Args;

use super::options::{DEFAULT_TOP, PlanOptions, candidate_number};
use super::{Outcome, print, print_notes};
use crate::explain::report::{self, Measured};
use crate::search::Search;
use crate::source::{Problem, Source, write_atomically};
use crate::workbench::unabridged;

#[derive(Args)]
pub struct Report {
    /// A SQL file or a captured .ron plan
    query: PathBuf,
    /// The file to write [default: NAME.html]
    #[arg(long, short, value_name = "FILE.html")]
    out: Option<PathBuf>,
    /// How many candidates to include
    #[arg(long, value_name = "K", default_value_t = DEFAULT_TOP, value_parser = candidate_number())]
    top: usize,
    /// Add the rows that `run --measured` saved
    #[arg(long, value_name = "FILE.json")]
    measured: Option<PathBuf>,
    #[command(flatten)]
    options: PlanOptions,
}

impl Report {
    pub fn run(&self) -> miette::Result<Outcome> {
        let measured = self.measured.as_deref().map(read_measured).transpose()?.unwrap_or_default();
        let query = unabridged(self.options.open(&self.query)?);
        let cx = query.context();
        let search = Search::new(&cx, &query.plan);
        let path = self.out.clone().unwrap_or_else(|| format!("{}.html", query.name).into());
        write_atomically(&path, report::html(&search, &query.name, self.top, &measured)?)?;
        print_notes(search.lapsed_pin(Some(&query.name)));
        print(format_args!("wrote {}\n", path.display()))?;
        Ok(Outcome::Success)
    }
}

fn read_measured(path: &Path) -> Result<Vec<Measured>, Problem> {
    let source = Source::read(path)?;
    serde_json::from_str(&source.text).map_err(|error| {
        Problem::at(
            &source.at(error.line(), error.column()),
            format!("not a file that `run --measured` wrote: {error}"),
        )
    })
}
