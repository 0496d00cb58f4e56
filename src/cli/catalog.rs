//! `plansmith catalog`

use std::path::PathBuf;

use clap::Args;

use super::options::ConfOptions;
use super::spark::SessionOptions;
use super::{Outcome, print, print_notes};
use crate::dsl::RuleFiles;
use crate::source::{Problem, write_atomically};
use crate::spark::export;

#[derive(Args)]
pub struct Catalog {
    /// The databases to export, as a pattern for SHOW DATABASES: `sales|web*`
    #[arg(long, value_name = "PATTERN", default_value = "*")]
    databases: String,
    #[command(flatten)]
    session: SessionOptions,
    #[command(flatten)]
    conf: ConfOptions,
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE.ron")]
    out: Option<PathBuf>,
}

impl Catalog {
    pub fn run(&self) -> miette::Result<Outcome> {
        let mut session = self.session.start(&self.conf, false)?;
        let (catalog, notes) = export::catalog(&mut session, &self.databases, RuleFiles::built_in().load()?)?;
        print_notes(notes);
        if catalog.tables.is_empty() && catalog.views.is_empty() {
            let problem = Problem::new(format!("Spark has no tables to export in the databases `{}`", self.databases));
            return Err(problem.help("make them with --setup, or name a metastore with --conf").into());
        }
        match &self.out {
            Some(file) => write_atomically(file, catalog.to_ron()?)?,
            None => print(catalog.to_ron()?)?,
        }
        Ok(Outcome::Success)
    }
}
