//! `plansmith rules fmt`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use crate::cli::{Outcome, print, print_diff};
use crate::dsl::format::format;
use crate::dsl::{RuleFiles, is_price_list};
use crate::explain::diff;
use crate::source::{Problems, write_atomically};

#[derive(Args)]
pub struct Fmt {
    /// Rule files, or folders of them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Change nothing; show what would change, and exit with 1 if anything would
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn run(&self) -> miette::Result<Outcome> {
        let files = RuleFiles::default().with_paths(&self.paths)?.users;
        let files = files.iter().filter(|source| !is_price_list(source));
        let (mut formatted, problems): (Vec<_>, Vec<_>) =
            files.map(|source| format(source).map(|text| (source, text))).partition_result();
        if !problems.is_empty() {
            return Err(Problems(problems).into());
        }
        formatted.retain(|(source, text)| source.text != *text);
        for (source, text) in &formatted {
            if self.check {
                print_diff(&format!("== {} ==\n{}", source.name, diff::lines(&source.text, text)))?;
            } else {
                write_atomically(source.name.as_str().as_ref(), text)?;
                print(format_args!("formatted {}\n", source.name))?;
            }
        }
        Ok(Outcome::of(formatted.is_empty() || !self.check))
    }
}
