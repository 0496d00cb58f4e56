//! `plansmith parity`

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use miette::IntoDiagnostic;
use rayon::prelude::*;
use similar::TextDiff;

use super::options::{ConfOptions, RuleOptions};
use super::spark::{SessionOptions, files_in, name_of, read_queries};
use super::{Outcome, print};
use crate::explain;
use crate::query::Environment;
use crate::search::{Pick, Search};
use crate::source::Problem;
use crate::spark::parity::{Mode, normalize, record};

#[derive(Args)]
pub struct Parity {
    /// SQL files, or folders of them
    #[arg(value_name = "QUERY", required_unless_present = "recorded")]
    queries: Vec<PathBuf>,
    #[command(flatten)]
    session: SessionOptions,
    #[command(flatten)]
    conf: ConfOptions,
    #[command(flatten)]
    rules: RuleOptions,
    /// Save each query's plan file and Spark's plans in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Compare with what --keep saved, a folder or one plan file in it, and do not start Spark
    #[arg(long, value_name = "DIR", num_args = 1.., conflicts_with_all = ["queries", "setup", "master", "keep", "conf"])]
    recorded: Vec<PathBuf>,
}

impl Parity {
    pub fn run(&self) -> miette::Result<Outcome> {
        let rules = self.rules.files()?.without_optimizer().load()?;
        let environment = Environment::new(rules);
        let scratch = tempfile::tempdir().into_diagnostic()?;
        let (files, rejected) = match self.recorded.is_empty() {
            true => self.record(self.keep.as_deref().unwrap_or(scratch.path()))?,
            false => (self.recorded_files()?, Vec::new()),
        };
        let compare = |file: &PathBuf| Mode::BOTH.map(|mode| difference(&environment, file, mode));
        let differences = files.par_iter().flat_map_iter(compare).collect::<Result<Vec<_>, _>>()?;
        differences.iter().flatten().try_for_each(print)?;
        let matches = differences.iter().filter(|difference| difference.is_none()).count();
        print(format_args!("{matches} of {} plans match Spark's\n", differences.len()))?;
        if let Some((last, others)) = rejected.split_last() {
            others.iter().for_each(|problem| eprintln!("{:?}", miette::Report::new(problem.clone())));
            return Err(last.clone().into());
        }
        Ok(if matches == differences.len() { Outcome::Success } else { Outcome::Failure })
    }

    /// A query that Spark rejects does not stop the others.
    fn record(&self, folder: &Path) -> Result<(Vec<PathBuf>, Vec<Problem>), Problem> {
        let queries = read_queries(&self.queries, &self.session)?;
        let mut session = self.session.start(&self.conf, false)?;
        let files = queries.iter().map(|(name, query)| (folder.join(format!("{name}.ron")), query));
        Ok(files.map(|(file, query)| record(&mut session, query, &file).map(|()| file)).partition_result())
    }

    fn recorded_files(&self) -> Result<Vec<PathBuf>, Problem> {
        let mut files = Vec::new();
        for path in &self.recorded {
            files.extend(if path.is_dir() { files_in(path, "ron")? } else { vec![path.clone()] });
        }
        if files.is_empty() { Err(Problem::new("no plans are recorded there")) } else { Ok(files) }
    }
}

/// Having no plan is a difference too.
fn difference(environment: &Environment, file: &Path, mode: Mode) -> Result<Option<String>, Problem> {
    let query = Environment { conf: mode.settings().into(), ..environment.clone() }.open(file)?;
    let cx = query.context();
    let planned = Search::new(&cx, &query.plan).pick(Pick::First);
    let sparks = normalize(&mode.read(file)?);
    let difference = match planned.map(|planned| normalize(&explain::spark(&cx, &planned.executed))) {
        Ok(ours) if ours == sparks => return Ok(None),
        Ok(ours) => TextDiff::from_lines(&sparks, &ours).unified_diff().header("spark", "plansmith").to_string(),
        Err(problem) => format!("{problem}\n"),
    };
    Ok(Some(format!("== {} ({mode}) ==\n{difference}", name_of(file))))
}
