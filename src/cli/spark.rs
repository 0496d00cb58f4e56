//! `plansmith spark`, and what the commands that start Spark share.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use indexmap::IndexMap;

use super::options::ConfOptions;
use super::{Outcome, print};
use crate::query::describes_tables;
use crate::source::{Problem, Source};
use crate::spark::{Installation, Launch, Session};
use crate::sql_script::QueryScript;

#[derive(Subcommand)]
pub enum Spark {
    /// Print the path of the extension's jar, building it if needed
    Jar,
}

impl Spark {
    pub fn run(&self) -> miette::Result<Outcome> {
        print(format_args!("{}\n", Installation::find()?.extension_jar()?.display()))?;
        Ok(Outcome::Success)
    }
}

#[derive(Args)]
pub struct SessionOptions {
    /// SQL statements that make the tables
    #[arg(long, value_name = "FILE.sql")]
    pub setup: Option<PathBuf>,
    /// Where Spark runs, as for spark-submit [default: local[*]]
    #[arg(long, value_name = "URL")]
    master: Option<String>,
}

impl SessionOptions {
    /// Starts Spark and runs the set-up statements.
    pub fn start(&self, conf: &ConfOptions, runs_queries: bool) -> Result<Session, Problem> {
        let setup = self.setup.as_deref().map(Source::read).transpose()?;
        let master = self.master.iter().map(|master| ("spark.master".to_owned(), master.clone()));
        let mut session =
            Session::start(&Launch { settings: conf.conf.iter().cloned().chain(master).collect(), runs_queries })?;
        setup.iter().try_for_each(|script| session.execute(script))?;
        Ok(session)
    }
}

/// The queries in the given files and folders, by name. A folder's set-up scripts and catalog are not among them.
pub fn read_queries(paths: &[PathBuf], session: &SessionOptions) -> Result<IndexMap<String, QueryScript>, Problem> {
    let setup = session.setup.as_ref().and_then(|setup| setup.canonicalize().ok());
    let is_query = |file: &PathBuf| !describes_tables(file) && file.canonicalize().ok() != setup;
    let mut queries = IndexMap::new();
    for path in paths {
        let files = match path.is_dir() {
            true => files_in(path, "sql")?.into_iter().filter(is_query).collect(),
            false => vec![path.clone()],
        };
        if files.is_empty() {
            return Err(Problem::new(format!("there are no queries in {}", path.display())));
        }
        for file in files {
            if file.extension().is_some_and(|extension| extension == "ron") {
                return Err(Problem::new(format!(
                    "{} is a captured plan; Spark needs the query's SQL",
                    file.display()
                )));
            }
            if queries.insert(name_of(&file), QueryScript::read(&file)?).is_some() {
                return Err(Problem::new(format!("two queries are named {}", name_of(&file))).help("rename one"));
            }
        }
    }
    Ok(queries)
}

pub fn name_of(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The files directly in a folder that have this extension, in order of name.
pub fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>, Problem> {
    let listing =
        folder.read_dir().map_err(|error| Problem::new(format!("cannot read {}: {error}", folder.display())))?;
    let mut files: Vec<_> = listing.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension)));
    files.sort();
    Ok(files)
}
