//! Tools for people who edit rules, keep plans under test, and compare candidates.
//!
//! [`Workbench`] is the entry for Rust tests:
//!
//! ```
//! use plansmith::search::Pick;
//! use plansmith::workbench::Workbench;
//!
//! let workbench = Workbench::built_in()?
//!     .with_pick(Pick::First)
//!     .with_conf("spark.sql.autoBroadcastJoinThreshold", "-1")
//!     .with_rules("expect no cartesian_products { CartesianProduct() }")?;
//! let review = workbench.review("examples/tutorial/revenue.ron")?;
//! assert!(review.failures.is_empty());
//! assert!(review.shape.contains("SortMergeJoin"));
//! # Ok::<(), plansmith::source::Problems>(())
//! ```
//!
//! [`Workbench::test`] does for a folder what `plansmith test` does:
//!
//! ```
//! use plansmith::search::Pick;
//! use plansmith::workbench::{TestOptions, Workbench, queries_in};
//!
//! let folder = std::path::Path::new("examples/tutorial");
//! let options = TestOptions { filter: "revenue.ron".into(), ..TestOptions::default() };
//! let report = Workbench::built_in()?.with_pick(Pick::First).test(folder, &queries_in(folder, None)?, &options)?;
//! assert!(!report.passed() && report.to_string().contains("there is no snapshot"));
//! # Ok::<(), plansmith::source::Problems>(())
//! ```

mod answers;
pub mod compare;
pub mod coverage;
mod expectations;
mod folder;
mod junit;
mod snapshot;
mod suite;
pub mod trace;
pub mod why;

use std::path::Path;
use std::sync::Arc;

pub use folder::{QueryFile, queries_in};
pub use suite::{Case, Status, TestOptions, TestReport};

use crate::dsl::Observer;
use crate::dsl::{ParsedRules, RuleFiles};
use crate::explain;
use crate::query::{Environment, Query};
use crate::search::{Pick, Search, Selection};
use crate::source::{Problem, Problems, Source};
use crate::tables::catalog::Catalog;

/// Rules, settings, tables and a way of picking: all that decides a query's plan.
#[derive(Clone)]
pub struct Workbench {
    rules: ParsedRules,
    environment: Environment,
    selection: Selection,
}

/// One query's plan, as it will run.
#[derive(Debug, Clone)]
pub struct Review {
    /// The tree, with no ids, paths or estimates. It suits `insta::assert_snapshot!`.
    pub shape: String,
    /// In seconds.
    pub cost: f64,
    /// Each `expect` that the plan does not meet, and its pin if that no longer applies.
    pub failures: Vec<String>,
    /// What else the user should know.
    pub notes: Vec<String>,
    /// What a pin knows the query by. Literals do not change it.
    pub fingerprint: String,
}

impl Workbench {
    /// With the built-in rules, Spark's default settings, no tables, and the pick `cheapest`.
    pub fn built_in() -> Result<Self, Problems> {
        Self::new(RuleFiles::built_in())
    }

    /// With other rules, such as `RuleFiles::built_in().with_paths(["rules"])?`.
    pub fn new(files: RuleFiles) -> Result<Self, Problems> {
        let rules = files.parse()?;
        let environment = Environment { gatherer: Some(Arc::default()), ..Environment::new(rules.check()?) };
        Ok(Self::over(rules, environment))
    }

    /// `rules` are the files that the environment's rule set was checked from.
    pub fn over(rules: ParsedRules, environment: Environment) -> Self {
        Self { rules, environment, selection: Selection::Pick(Pick::default()) }
    }

    /// Adds the text of a rule file.
    pub fn with_rules(self, text: &str) -> Result<Self, Problems> {
        let name = format!("rules #{}", self.environment.rules.sources.len());
        self.with_source(Source::new(name, text))
    }

    /// Sets a Spark setting for every query.
    pub fn with_conf(mut self, key: &str, value: &str) -> Self {
        self.environment.conf.push((key.to_owned(), value.to_owned()));
        self
    }

    /// Takes the tables of `.sql` queries from a file of Spark DDL or RON.
    pub fn with_catalog(mut self, path: impl AsRef<Path>) -> Result<Self, Problems> {
        self.environment.catalog = Catalog::read(path.as_ref())?.into();
        Ok(self)
    }

    /// Takes the first or the cheapest plan.
    pub fn with_pick(self, pick: Pick) -> Self {
        self.selecting(Selection::Pick(pick))
    }

    /// Takes any one of a query's plans, such as the second candidate.
    pub fn selecting(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Plans a `.sql` or a `.ron` file, and checks the plan against every `expect`.
    pub fn review(&self, path: impl AsRef<Path>) -> Result<Review, Problem> {
        let path = path.as_ref();
        crate::with_deep_stack(|| {
            let query = unabridged(self.environment.open(path)?);
            let cx = query.context();
            let search = Search::new(&cx, &query.plan);
            let priced = search.select(self.selection).and_then(|planned| search.price(&planned));
            let priced = priced.map_err(|problem| problem.within(format_args!("cannot plan {}", path.display())))?;
            let review = Review {
                shape: explain::shape(&cx, &priced.planned.executed),
                cost: priced.cost,
                failures: expectations::unmet(&cx, &priced.planned)
                    .chain(search.lapsed_pin(Some(&query.name)))
                    .collect(),
                notes: query.notes.clone(),
                fingerprint: crate::plan::fingerprint(&query.plan),
            };
            cx.check().map(|()| review)
        })
    }

    fn with_source(mut self, source: Source) -> Result<Self, Problems> {
        self.rules.add(source)?;
        let observer = self.environment.rules.observer.clone();
        self.rechecked(observer)
    }

    fn rechecked(mut self, observer: Option<Arc<dyn Observer>>) -> Result<Self, Problems> {
        let mut rules = self.rules.check()?;
        rules.observer = observer;
        self.environment.rules = rules.into();
        Ok(self)
    }
}

/// Spark cuts a scan's description at a number of characters, so where it ends would depend on the ids' digits.
pub fn unabridged(mut query: Query) -> Query {
    let _ = query.settings.set("spark.sql.maxMetadataStringLength", &i32::MAX.to_string());
    query
}
