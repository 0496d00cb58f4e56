//! A query that is ready to plan, and how one is read.

use std::path::Path;
use std::sync::Arc;

use crate::catalog::Settings;
use crate::catalog::settings::{self, Reader};
use crate::dsl::{Context, RuleSet};
use crate::plan::file::PlanFile;
use crate::plan::{Builder, ExprId, Plan};
use crate::source::{Problem, Source};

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
#[derive(Debug, Clone)]
pub struct Environment {
    pub rules: Arc<RuleSet>,
    /// Keys and values that override a capture's.
    pub conf: Vec<(String, String)>,
}

impl Environment {
    pub fn new(rules: impl Into<Arc<RuleSet>>) -> Self {
        Self { rules: rules.into(), conf: Vec::new() }
    }

    pub fn open(&self, path: &Path) -> Result<Query, Problem> {
        let source = Source::read(path)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        self.bind(&name, &PlanFile::parse(&source)?, Some(&source))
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
        let advice = similar
            .map_or("if Spark's optimizer does, capture the query again with it".to_owned(), |similar| {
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
