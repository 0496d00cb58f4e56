//! `plansmith rules export`

use std::path::PathBuf;

use clap::Args;

use crate::builtins::{built_in_files, export_built_in};
use crate::cli::{Outcome, print};
use crate::source::Problem;

#[derive(Args)]
pub struct Export {
    /// The folder to write to
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Overwrite files that have been edited
    #[arg(long)]
    force: bool,
}

impl Export {
    pub fn run(&self) -> miette::Result<Outcome> {
        for (path, text) in built_in_files() {
            let path = self.folder.join(path);
            if !self.force && std::fs::read(&path).is_ok_and(|there| there != text.as_bytes()) {
                let problem = Problem::new(format!("{} differs from the built-in file", path.display()));
                return Err(problem.help("nothing was written; --force overwrites it").into());
            }
        }
        export_built_in(&self.folder)?;
        let folder = self.folder.display();
        print(format_args!("wrote the rules to {folder}; use them with --no-default-rules --rules {folder}\n"))?;
        Ok(Outcome::Success)
    }
}
