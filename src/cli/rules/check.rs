//! `plansmith rules check`

use std::path::PathBuf;

use clap::Args;

use crate::cli::options::RuleOptions;
use crate::cli::{Outcome, print, print_problem};
use crate::dsl::lint;
use crate::explain::counted;
use crate::plan::Op;

#[derive(Args)]
pub struct Check {
    /// Rule files or folders, as with --rules
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit with 1 if there are warnings
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    options: RuleOptions,
}

impl Check {
    pub fn run(&self) -> miette::Result<Outcome> {
        let rules = self.options.files()?.with_paths(&self.paths)?.load()?;
        // Files that declare no whole query are a library, and not yet a planner.
        rules.operator(Op::ReturnAnswer.into()).map_or(Ok(()), |_| rules.require_search())?;
        let warnings = lint::warnings(&rules);
        warnings.iter().cloned().for_each(print_problem);
        let (count, files) = (counted(rules.active().count(), "rule"), counted(rules.sources.len(), "file"));
        print(format_args!("checked {count} in {files}: {}\n", counted(warnings.len(), "warning")))?;
        Ok(Outcome::of(warnings.is_empty() || !self.strict))
    }
}
