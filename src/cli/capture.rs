//! `plansmith capture`

use std::path::PathBuf;

use clap::Args;

use super::Outcome;
use super::options::ConfOptions;
use super::spark::{SessionOptions, read_queries};
use crate::source::write_atomically;

#[derive(Args)]
pub struct Capture {
    /// SQL files, or folders of them
    #[arg(value_name = "QUERY", required = true)]
    queries: Vec<PathBuf>,
    #[command(flatten)]
    session: SessionOptions,
    #[command(flatten)]
    conf: ConfOptions,
    /// The folder for the plan files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Capture {
    pub fn run(&self) -> miette::Result<Outcome> {
        let queries = read_queries(&self.queries, &self.session)?;
        let mut session = self.session.start(&self.conf, false)?;
        for (name, query) in &queries {
            write_atomically(&self.out.join(format!("{name}.ron")), session.capture(query)?.to_ron()?)?;
        }
        Ok(Outcome::Success)
    }
}
