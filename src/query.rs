//! A query that is ready to plan, and how one is read.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use crate::builtins::Context;
use crate::dsl::RuleSet;
use crate::plan::file::PlanFile;
use crate::plan::{Builder, ExprId, Plan};
use crate::profile::Settings;
use crate::profile::settings::{self, Reader};
use crate::source::{Problem, Source};
use crate::sql;
use crate::sql_script::{Assignment, QueryScript};
use crate::tables::catalog::{self, Catalog};
use crate::tables::scale::Scale;
use crate::tables::statistics::{Gatherer, LocalFiles};

/// An optimized logical plan, with the rules and the settings that it is planned under.
#[derive(Debug, Clone)]
pub struct Query {
    /// Its file's name, without the folder or the extension.
    pub name: String,
    pub plan: Plan,
    pub rules: Arc<RuleSet>,
    pub settings: Settings,
    /// What a user should know about how it will be planned.
    pub notes: Vec<String>,
    unused_id: ExprId,
}

/// What all the queries of one command share.
#[derive(Clone)]
pub struct Environment {
    pub rules: Arc<RuleSet>,
    /// Keys and values that override a capture's and a catalog's.
    pub conf: Vec<(String, String)>,
    pub catalog: Arc<Catalog>,
    pub scale: Scale,
    /// Reads the files of a SQL query's tables. None where no estimate will be asked for.
    pub gatherer: Option<Arc<Mutex<Gatherer>>>,
}

/// Whether a query's file is a plan file, and not SQL.
pub fn is_capture(query: &Path) -> bool {
    query.extension().is_some_and(|end| end.eq_ignore_ascii_case("ron"))
}

/// Whether a file among queries is a catalog or a set-up script, by its name.
pub fn describes_tables(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| stem == "catalog" || stem.as_encoded_bytes().ends_with(b"setup"))
}

impl Environment {
    pub fn new(rules: impl Into<Arc<RuleSet>>) -> Self {
        Self { rules: rules.into(), conf: Vec::new(), catalog: Arc::default(), scale: Scale::default(), gatherer: None }
    }

    pub fn open(&self, path: &Path) -> Result<Query, Problem> {
        let source = Source::read(path)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        match is_capture(path) {
            true => self.bind(&name, &PlanFile::parse(&source)?, Some(&source)),
            false => self.optimize(&name, &QueryScript::parse(&source)?),
        }
    }

    pub fn optimize(&self, name: &str, script: &QueryScript) -> Result<Query, Problem> {
        let mut settings = Settings::default();
        settings.extend(self.catalog.settings.iter().chain(&self.conf).cloned())?;
        for Assignment { key, value, span } in &script.settings {
            settings.set(key, value).map_err(|problem| problem.located(span).unquoted())?;
        }
        let keys = self.conf.iter().map(|(key, _)| key).chain(script.settings.iter().map(|assignment| &assignment.key));
        let mut notes = keys.filter_map(|key| note_on(key, &settings, &settings)).collect::<Vec<_>>();
        let cx = Context::new(self.rules.clone(), settings);
        let (mut plan, remarks) =
            crate::with_deep_stack(|| sql::plan(&cx, &self.catalog, &self.scale, &script.statement))?;
        notes.extend(remarks);
        if let Some(gatherer) = &self.gatherer {
            let mut gatherer = gatherer.lock().unwrap_or_else(PoisonError::into_inner);
            let case_sensitive = cx.settings.flag("spark.sql.caseSensitive");
            plan = gatherer.gather(&plan, &cx, &mut LocalFiles, |table| catalog::listing_of(table, case_sensitive));
        }
        let plan = self.scale.apply(&plan, &cx, |relation| self.scale.counts_of(relation));
        Ok(Query { notes, ..Query::new(name, plan, cx) })
    }

    /// `source` is the text that the plan file was read from, in which a problem is shown.
    pub fn bind(&self, name: &str, file: &PlanFile, source: Option<&Source>) -> Result<Query, Problem> {
        let locate = |marker: String, problem: Problem| match source {
            Some(source) => {
                let start = source.text.find(&marker).map_or(0, |start| start + 1);
                Problem::at(&source.span(start..start), problem.message)
            }
            None => problem,
        };
        let mut settings = Settings::default();
        for (key, value) in &file.settings {
            settings.set(key, value).map_err(|problem| locate(format!("\"{key}\""), problem))?;
        }
        let captured = settings.clone();
        settings.extend(self.conf.iter().cloned())?;
        let notes = self.conf.iter().filter_map(|(key, _)| note_on(key, &captured, &settings)).collect();
        let cx = Context::new(self.rules.clone(), settings);
        let plan = file.bind(&cx).map_err(|(entry, problem)| locate(format!(" {entry}: "), problem))?;
        let plan = self.scale.apply(&plan, &cx, |relation| self.scale.counts_of(&self.scale.size_of(relation)));
        cx.check()?;
        Ok(Query { notes, ..Query::new(name, plan, cx) })
    }
}

impl Query {
    /// A query from a plan that was built in `cx`.
    pub fn new(name: &str, plan: Plan, cx: Context) -> Self {
        Self {
            name: name.to_owned(),
            plan,
            unused_id: cx.fresh_id(),
            rules: cx.rules,
            settings: cx.settings,
            notes: Vec::new(),
        }
    }

    /// A fresh context to plan it in.
    pub fn context(&self) -> Context {
        let mut cx = Context::new(self.rules.clone(), self.settings.clone());
        cx.query = Some(self.plan.clone());
        cx.reserve_id(self.unused_id);
        cx
    }
}

/// Says so if changing a setting cannot have its whole effect on a captured plan.
fn note_on(key: &str, captured: &Settings, now: &Settings) -> Option<String> {
    let Some(setting) = settings::lookup(key) else {
        let similar = crate::source::closest(key, settings::known().map(|setting| setting.key));
        let advice = similar.map_or("if Spark's optimizer does, capture the query with it".to_owned(), |similar| {
            format!("did you mean {similar}?")
        });
        return Some(format!("planning does not read {key}; {advice}"));
    };
    let fixed = match setting.reader {
        _ if captured.value(setting) == now.value(setting) => return None,
        Reader::Planner => return None,
        Reader::Optimizer => "the effect",
        Reader::Both => "part of the effect",
    };
    Some(format!(
        "Spark's optimizer had already fixed {fixed} of {key} in this capture; capture the query again to change that"
    ))
}
