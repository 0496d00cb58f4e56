//! The flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::project::{Project, read_properties};
use crate::dsl::{ParsedRules, RuleFiles};
use crate::profile::Settings;
use crate::query::{Environment, Query, is_capture};
use crate::search::{MAX_CANDIDATES, Pick, Selection};
use crate::source::Problem;
use crate::tables::catalog::Catalog;
use crate::tables::scale::{Growth, Scale};
use crate::workbench::{QueryFile, Workbench};

#[derive(Args, Clone, Default)]
pub struct RuleOptions {
    /// A rule file, or a folder of them; repeatable
    #[arg(long, value_name = "PATH")]
    pub rules: Vec<PathBuf>,
    /// Use only the given rules
    #[arg(long, requires = "rules")]
    pub no_default_rules: bool,
}

impl RuleOptions {
    pub fn files(&self) -> Result<RuleFiles, Problem> {
        let base = if self.no_default_rules { RuleFiles::default() } else { RuleFiles::built_in() };
        let of_project = if self.no_default_rules { Vec::new() } else { Project::find()?.rules };
        base.with_paths(of_project.iter().chain(&self.rules))
    }
}

#[derive(Args, Clone, Default)]
pub struct ConfOptions {
    /// A Spark setting; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    pub conf: Vec<(String, String)>,
}

pub fn setting(text: &str) -> Result<(String, String), Problem> {
    let (key, value) = text.split_once('=').ok_or_else(|| Problem::new("expected KEY=VALUE"))?;
    Settings::default().set(key.trim(), value)?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

#[derive(Args, Clone)]
pub struct PlanOptions {
    /// Tables for .sql queries: Spark DDL (.sql) or RON
    #[arg(long, value_name = "FILE")]
    pub catalog: Option<PathBuf>,
    #[command(flatten)]
    pub rules: RuleOptions,
    /// How to choose among the candidates
    #[arg(long, value_enum, default_value_t)]
    pub pick: Pick,
    #[command(flatten)]
    pub conf: ConfOptions,
    /// Settings in the form of spark-defaults.conf
    #[arg(long, value_name = "FILE")]
    pub properties_file: Option<PathBuf>,
    /// Plan as if every table, or one, were so many times its size; repeatable
    #[arg(long, value_name = "[TABLE=]FACTOR")]
    pub scale: Vec<Growth>,
}

impl PlanOptions {
    /// Reads a command's only query, and prints its notes.
    pub fn open(&self, path: &Path) -> miette::Result<Query> {
        let query = self.environment(&[path.to_owned()])?.open(path)?;
        super::print_notes(&query.notes);
        Ok(query)
    }

    /// The files and folders that the flags name.
    pub fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        let Project { catalog, rules, properties_file, .. } = Project::find().unwrap_or_default();
        let files = [self.catalog.clone().or(catalog), self.properties_file.clone().or(properties_file)];
        rules.into_iter().chain(self.rules.rules.clone()).chain(files.into_iter().flatten())
    }

    pub fn workbench(&self, queries: &[QueryFile]) -> miette::Result<Workbench> {
        let (rules, environment) = self.load(&queries.iter().map(|query| query.path.clone()).collect::<Vec<_>>())?;
        Ok(Workbench::over(rules, environment).with_pick(self.pick))
    }

    pub fn environment(&self, queries: &[PathBuf]) -> miette::Result<Environment> {
        self.load(queries).map(|(_, environment)| environment)
    }

    /// What the given queries need. The optimizer's rules are loaded only if one of them is SQL.
    fn load(&self, queries: &[PathBuf]) -> miette::Result<(ParsedRules, Environment)> {
        let project = Project::find()?;
        let (files, catalog) = match queries.iter().all(|query| is_capture(query)) {
            true => (self.rules.files()?.without_optimizer(), None),
            false => (self.rules.files()?, self.catalog.clone().or(project.catalog)),
        };
        let (rules, catalog) = rayon::join(
            || files.parse().and_then(|parsed| Ok((parsed.check()?, parsed))),
            || catalog.as_deref().map(Catalog::read).transpose(),
        );
        let (rules, parsed) = rules?;
        let properties =
            self.properties_file.clone().or(project.properties_file).as_deref().map(read_properties).transpose()?;
        let environment = Environment {
            conf: properties.into_iter().flatten().chain(project.conf).chain(self.conf.conf.clone()).collect(),
            catalog: catalog?.unwrap_or_default().into(),
            scale: Scale(self.scale.clone()),
            gatherer: Some(Arc::default()),
            rules: rules.into(),
        };
        Ok((parsed, environment))
    }
}

/// How many candidates are listed unless `--top` says otherwise.
pub const DEFAULT_TOP: usize = 5;

pub fn candidate_number() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_CANDIDATES as u64)
}

/// Which of a query's plans a command is about.
#[derive(Args, Clone, Copy)]
pub struct CandidateOptions {
    /// Take this row of the list that `candidates` prints
    #[arg(long, value_name = "N", value_parser = candidate_number())]
    pub candidate: Option<usize>,
    /// The length of that list [default: 5]
    #[arg(long, value_name = "K", value_parser = candidate_number())]
    pub top: Option<usize>,
}

impl CandidateOptions {
    pub fn selection(self, pick: Pick) -> Selection {
        let Some(number) = self.candidate else { return Selection::Pick(pick) };
        // The last row of a list may be Spark's plan, out of its turn.
        let top = self.top.unwrap_or(if number <= DEFAULT_TOP { DEFAULT_TOP } else { number + 1 });
        Selection::Candidate { number, top }
    }
}
