//! Fits `cost.ron` to a real Spark, by timing many plans whose work the cost formulas can count.

mod fit;

use std::collections::BTreeMap;
use std::sync::Arc;

use fit::Observation;
use indicatif::ProgressBar;
use itertools::Itertools;

use super::race::{self, race};
use super::{Planner, Reply, Session};
use crate::builtins::Context;
use crate::dsl::ParsedRules;
use crate::dsl::RuleSet;
use crate::query::Environment;
use crate::search::{Pick, Search, Selection};
use crate::source::{Problem, Problems, Source};
use crate::sql_script::{QueryScript, statements};

/// The plans of each query that are timed.
const PLANS: usize = 3;

pub struct Calibration {
    pub prices: BTreeMap<String, f64>,
    pub plans: usize,
    /// The typical factor between a plan's cost and its time, under the old prices and under the new.
    pub errors: (f64, f64),
}

/// Makes some tables in the session's throw-away warehouse, and gives queries that each stress a few prices.
pub fn own_workload(session: &mut Session) -> Result<Vec<QueryScript>, Problem> {
    session.execute(&Source::new("calibration tables", include_str!("tables.sql")))?;
    let queries = statements(&Source::new("calibration queries", include_str!("queries.sql")))?;
    Ok(queries.into_iter().map(|statement| QueryScript { settings: Vec::new(), statement }).collect())
}

pub fn calibrate(
    session: &mut Session,
    rules: &ParsedRules,
    queries: &[QueryScript],
    rounds: usize,
) -> Result<Calibration, Problems> {
    let environment = Environment::new(rules.check()?);
    let planner = Planner::new(environment.rules.clone(), Selection::Pick(Pick::Cheapest), Reply::Replay);
    let meters: Vec<Arc<RuleSet>> = prices(rules).map(|(name, _)| only_pricing(rules, name)).try_collect()?;
    let mut observations = Vec::new();
    for script in ProgressBar::new(queries.len() as u64).wrap_iter(queries.iter()) {
        let query = environment.bind("query", &session.capture(script)?, None)?;
        let cx = query.context();
        // Spark's plan comes first in a race.
        let listed = Search::new(&cx, &query.plan).top(PLANS)?.into_iter().sorted_by_key(|listed| !listed.is_sparks);
        let contenders = race::candidates(session, script, &planner, PLANS)?;
        for (listed, finish) in listed.zip(race(session, script, &contenders, rounds)?) {
            let share = |meter: &Arc<RuleSet>| {
                let cx = Context::new(meter.clone(), query.settings.clone());
                listed.priced.planned.nodes().into_iter().map(|node| cx.cost(node)).sum()
            };
            let shares = meters.iter().map(share).collect();
            observations.extend(
                finish.median().filter(|_| finish.fault.is_none()).map(|seconds| Observation { shares, seconds }),
            );
        }
    }
    let fitted = fit::fit(&observations, meters.len());
    let prices =
        prices(rules).zip(&fitted.factors).map(|((name, price), factor)| (name.clone(), price * factor)).collect();
    Ok(Calibration { prices, plans: observations.len(), errors: fitted.errors })
}

/// The other constants of `cost.ron` are not seconds, and cannot be fitted.
fn is_price(name: &str) -> bool {
    !name.starts_with("tuning.")
}

fn prices(rules: &ParsedRules) -> impl Iterator<Item = (&String, &f64)> {
    rules.prices.iter().filter(|(name, _)| is_price(name))
}

/// The rules with every price but one set to zero, so that a plan's cost is that price's share of it.
fn only_pricing(rules: &ParsedRules, kept: &str) -> Result<Arc<RuleSet>, Problems> {
    let mut rules = rules.clone();
    rules.prices.iter_mut().filter(|(name, _)| is_price(name) && *name != kept).for_each(|(_, price)| *price = 0.0);
    Ok(rules.check()?.into())
}

impl Calibration {
    pub fn to_ron(&self) -> String {
        let lines = self.prices.iter().map(|(name, price)| format!("    {name:?}: {price:.2e},\n")).join("");
        format!(
            "// Seconds of one core, fitted by `plansmith calibrate` to the times of {} plans.\n{{\n{lines}}}\n",
            self.plans
        )
    }
}
