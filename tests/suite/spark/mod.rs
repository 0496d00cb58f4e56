//! Tests that start real Spark. Each start is slow, so one test checks many things.

mod commands;
mod estimates;
mod examples;
mod extension;
mod from_sql;
mod functions;
mod parity;
mod poison;
mod poisoned;
mod proofs;
mod rewrites;
mod same_rows;

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use plansmith::dsl::RuleFiles;
use plansmith::dsl::{RuleKind, RuleSet};
use plansmith::plan::Name;
use plansmith::plan::file::PlanFile;
use plansmith::query::Environment;
use plansmith::search::{Demands, Pick, Search, Selection};
use plansmith::source::{Problem, Source};
use plansmith::spark::{Launch, Planner, Reply, Session};
use plansmith::sql_script::QueryScript;

use crate::support::repository;

static RULES: LazyLock<Arc<RuleSet>> =
    LazyLock::new(|| RuleFiles::built_in().without_optimizer().load().unwrap().into());

/// Spark on two cores, after a set-up script of `tests/spark/`.
fn session_with(setup: &str) -> Session {
    let settings = [
        ("spark.master", "local[2]"),
        // A shuffle then writes one file for each task, and not 200.
        ("spark.shuffle.sort.bypassMergeThreshold", "0"),
        // Otherwise each task asks the driver for every class that generated code might name.
        ("spark.sql.artifact.isolation.enabled", "false"),
    ];
    let settings = settings.map(|(key, value)| (key.into(), value.into())).into();
    let mut session = Session::start(&Launch { settings, runs_queries: false }).unwrap();
    session.execute(&Source::read(&repository("tests/spark").join(setup)).unwrap()).unwrap();
    session
}

fn script(sql: &str) -> QueryScript {
    QueryScript::parse(&Source::new("query", sql)).unwrap()
}

/// `PLANSMITH_SEEDS=100..400` tries other queries.
fn seeds(usual: Range<u64>) -> Range<u64> {
    std::env::var("PLANSMITH_SEEDS").map_or(usual, |seeds| {
        let (from, to) = seeds.split("..").map(|seed| seed.parse().unwrap()).collect_tuple().unwrap();
        from..to
    })
}

fn rewrites() -> impl Iterator<Item = &'static str> {
    RULES.active().filter(|rule| rule.kind == RuleKind::Rewrite).map(|rule| rule.name.as_str())
}

/// `cheapest`, with these rewrites firing wherever they are correct.
fn favouring(rewrites: impl IntoIterator<Item = impl Into<Name>>) -> Planner {
    let demands = Demands { favoured: rewrites.into_iter().map(Into::into).collect(), ..Demands::default() };
    Planner { demands, ..Planner::new(RULES.clone(), Selection::Pick(Pick::Cheapest), Reply::Replay) }
}

/// The rewrites behind the plan that a planner takes.
fn rewrites_used(planner: &Planner, file: &PlanFile) -> Result<Vec<Name>, Problem> {
    let query = Environment::new(planner.rules.clone()).bind("case", file, None)?;
    let cx = query.context();
    let planned = Search::new(&cx, &query.plan).demanding(planner.demands.clone()).select(planner.selection)?;
    Ok(planned.choices().flat_map(|choice| choice.candidate.rewrites(&cx)).unique().collect())
}
