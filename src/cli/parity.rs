//! `plansmith parity`

use std::path::{Path, PathBuf};

use clap::Args;
use indexmap::IndexMap;
use itertools::Itertools;
use miette::IntoDiagnostic;
use rayon::prelude::*;
use similar::TextDiff;

use super::options::{ConfOptions, RuleOptions};
use super::spark::{SessionOptions, files_in, name_of, read_queries};
use super::{Outcome, print, print_problem};
use crate::explain;
use crate::query::{Environment, Query};
use crate::search::{Pick, Search};
use crate::source::Problem;
use crate::spark::parity::{Mode, normalize, operator_tree, record};
use crate::sql_script::QueryScript;
use crate::tables::catalog::Catalog;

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
    #[arg(long, value_name = "DIR", num_args = 1.., conflicts_with_all = ["master", "keep"])]
    recorded: Vec<PathBuf>,
    /// Plan each QUERY from its text, with the set-up script as the catalog, and compare operator trees
    #[arg(long, requires = "queries")]
    from_sql: bool,
    /// With --from-sql, compare the whole text
    #[arg(long, requires = "from_sql")]
    exact: bool,
}

impl Parity {
    pub fn run(&self) -> miette::Result<Outcome> {
        if !self.recorded.is_empty() && !self.from_sql && (!self.queries.is_empty() || !self.conf.conf.is_empty()) {
            return Err(Problem::new("--recorded takes queries and settings only with --from-sql").into());
        }
        let rules = self.rules.files()?;
        let mut environment = Environment::new(if self.from_sql { rules } else { rules.without_optimizer() }.load()?);
        let mut scripts = IndexMap::new();
        if self.from_sql {
            scripts = read_queries(&self.queries, &self.session)?;
            environment.catalog =
                self.session.setup.as_deref().map(Catalog::read).transpose()?.unwrap_or_default().into();
        }
        let scratch = tempfile::tempdir().into_diagnostic()?;
        let (mut files, rejected) = match self.recorded.is_empty() {
            true => self.record(self.keep.as_deref().unwrap_or(scratch.path()))?,
            false => (self.recorded_files()?, Vec::new()),
        };
        files.retain(|file| !self.from_sql || scripts.contains_key(&name_of(file)));
        let compare = |file: &PathBuf| {
            Mode::BOTH.map(|mode| self.difference(&environment, scripts.get(&name_of(file)), file, mode))
        };
        let differences = files.par_iter().flat_map_iter(compare).collect::<Result<Vec<_>, _>>()?;
        differences.iter().flatten().try_for_each(print)?;
        let matches = differences.iter().filter(|difference| difference.is_none()).count();
        print(format_args!("{matches} of {} plans match Spark's\n", differences.len()))?;
        if let Some((last, others)) = rejected.split_last() {
            others.iter().cloned().for_each(print_problem);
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

    /// Having no plan is a difference too.
    fn difference(
        &self,
        environment: &Environment,
        sql: Option<&QueryScript>,
        file: &Path,
        mode: Mode,
    ) -> Result<Option<String>, Problem> {
        let conf = self.conf.conf.iter().filter(|_| self.from_sql).cloned().chain(mode.settings()).collect();
        let environment = Environment { conf, ..environment.clone() };
        let query = match sql {
            Some(script) => environment.optimize(&name_of(file), script),
            None => Ok(environment.open(&mode.plan_file(file))?),
        };
        let compared = if self.from_sql && !self.exact { operator_tree } else { normalize };
        let sparks = compared(&mode.read(file)?);
        let difference = match query.and_then(|query| first_plan(&query)).map(|ours| compared(&ours)) {
            Ok(ours) if ours == sparks => return Ok(None),
            Ok(ours) => TextDiff::from_lines(&sparks, &ours).unified_diff().header("spark", "plansmith").to_string(),
            Err(problem) => format!("{problem}\n"),
        };
        Ok(Some(format!("== {} ({mode}) ==\n{difference}", name_of(file))))
    }
}

fn first_plan(query: &Query) -> Result<String, Problem> {
    let cx = query.context();
    Search::new(&cx, &query.plan).pick(Pick::First).map(|planned| explain::spark(&cx, &planned.executed))
}
