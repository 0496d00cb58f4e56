//! Times several ways of planning a query against each other, in one warm JVM.

use super::{Execution, Planner, Session, gathering};
use crate::search::Selection;
use crate::source::Problem;
use crate::sql_script::QueryScript;
use crate::tables::statistics::Gatherer;

/// One way of running a query.
#[derive(Debug, Clone)]
pub struct Contender {
    pub name: String,
    /// None for Spark's own planner.
    pub planner: Option<Planner>,
    /// Spark settings, which the query's own override.
    pub settings: Vec<(String, String)>,
    /// Whether each run gathers its statistics anew.
    pub is_cold: bool,
}

#[derive(Debug)]
pub struct Finish {
    /// Of each timed run.
    pub seconds: Vec<f64>,
    /// Why its result cannot be trusted: an error, or how its rows differ from the first contender's.
    pub fault: Option<String>,
    /// How its executed plan differed from the predicted one.
    pub surprise: Option<String>,
}

impl Contender {
    pub fn new(name: impl Into<String>, planner: Option<Planner>) -> Self {
        Self { name: name.into(), planner, settings: Vec::new(), is_cold: false }
    }

    pub fn spark() -> Self {
        Self::new("Spark", None)
    }

    fn run(&self, session: &mut Session, query: &QueryScript) -> Result<Execution, Problem> {
        let warm = self.is_cold.then(|| gathering::swap_gatherer(Gatherer::new(None)));
        let execution = session.run(query, &self.settings, self.planner.as_ref());
        warm.map(gathering::swap_gatherer);
        execution
    }

    /// A job pays for a pick's search, but never lists candidates.
    fn seconds(&self, run: &Execution) -> f64 {
        match self.planner.as_ref().map(|planner| planner.selection) {
            Some(Selection::Candidate { .. }) => run.seconds - run.planning_seconds,
            _ => run.seconds,
        }
    }
}

/// Spark's own planner, then each other plan among the query's `top` cheapest.
pub fn candidates(
    session: &mut Session,
    query: &QueryScript,
    planner: &Planner,
    top: usize,
) -> Result<Vec<Contender>, Problem> {
    let others = planner.candidates(&session.capture(query)?, top)?.into_iter();
    let others = others.map(|(number, planner)| Contender::new(format!("candidate {number}"), Some(planner)));
    Ok(std::iter::once(Contender::spark()).chain(others).collect())
}

impl Finish {
    pub fn median(&self) -> Option<f64> {
        let mut seconds = self.seconds.clone();
        seconds.sort_by(f64::total_cmp);
        Some((seconds.get(seconds.len() / 2)? + seconds[(seconds.len() - 1) / 2]) / 2.0)
    }
}

/// Runs each contender once untimed, then `rounds` times in turn, checking every run's rows against the first one's.
pub fn race(
    session: &mut Session,
    query: &QueryScript,
    contenders: &[Contender],
    rounds: usize,
) -> Result<Vec<Finish>, Problem> {
    session.require_read_only(query)?;
    let mut finishes: Vec<_> =
        contenders.iter().map(|_| Finish { seconds: Vec::new(), fault: None, surprise: None }).collect();
    let mut expected: Option<Execution> = None;
    for round in 0..=rounds {
        // Each round starts with another contender, so that none always follows the same one.
        for index in (0..contenders.len()).map(|turn| (turn + round) % contenders.len()) {
            let finish = &mut finishes[index];
            if finish.fault.is_some() {
                continue;
            }
            match (contenders[index].run(session, query), &expected) {
                (Ok(first), None) => expected = Some(first),
                (Err(problem), None) => return Err(problem),
                (Ok(run), Some(expected)) => {
                    finish.seconds.extend((round > 0).then(|| contenders[index].seconds(&run)));
                    (finish.fault, finish.surprise) = (run.difference(expected), run.surprise);
                }
                (Err(problem), Some(_)) => finish.fault = Some(problem.message),
            }
        }
    }
    Ok(finishes)
}
