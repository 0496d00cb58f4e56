//! Answers Spark's queries: for the extension, and for the commands that run queries.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::gathering::{self, Effort};
use super::replay::{self, Replay};
use super::wire::{Answer, Incoming, Outgoing, Planning, Request, Wire};
use crate::dsl::RuleFiles;
use crate::dsl::RuleSet;
use crate::explain;
use crate::plan::file::PlanFile;
use crate::query::{Environment, Query};
use crate::search::{Demands, Pick, Search, Selection};
use crate::source::{Problem, Source};

/// How many sets of users' rules stay loaded. Each session of an application may have its own.
const LOADED_RULE_SETS: usize = 16;

/// Plans queries on Spark's behalf.
#[derive(Debug, Clone)]
pub struct Planner {
    pub rules: Arc<RuleSet>,
    pub selection: Selection,
    pub reply: Reply,
    pub demands: Demands,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reply {
    /// The text of the plan, which Spark does not run.
    Advice,
    Replay,
    /// With the rows expected of each node.
    EstimatedReplay,
}

impl Planner {
    pub fn new(rules: Arc<RuleSet>, selection: Selection, reply: Reply) -> Self {
        Self { rules, selection, reply, demands: Demands::default() }
    }

    pub fn answer(&self, file: &PlanFile) -> Answer {
        self.plan(file).unwrap_or_else(|problem| match problem.is_forbidden {
            true if self.reply != Reply::Advice => Answer::Forbidden(problem.one_line()),
            _ => Answer::Failed(problem.one_line()),
        })
    }

    /// The number of each of the query's `top` cheapest plans but Spark's own, and a planner that takes it.
    pub fn candidates(&self, file: &PlanFile, top: usize) -> Result<Vec<(usize, Self)>, Problem> {
        let query = self.bind(file)?;
        let cx = query.context();
        let listed = (1..).zip(Search::new(&cx, &query.plan).top(top)?).filter(|(_, listed)| !listed.is_sparks);
        Ok(listed
            .map(|(number, _)| (number, Self { selection: Selection::Candidate { number, top }, ..self.clone() }))
            .collect())
    }

    fn bind(&self, file: &PlanFile) -> Result<Query, Problem> {
        Environment::new(self.rules.clone()).bind("query", file, None)
    }

    fn plan(&self, file: &PlanFile) -> Result<Answer, Problem> {
        let query = self.bind(file)?;
        let cx = query.context();
        let search = Search::new(&cx, &query.plan).demanding(self.demands.clone());
        let planned = search.select(self.selection)?;
        let answer = if self.reply == Reply::Advice {
            Answer::Advice(explain::spark(&cx, &planned.executed))
        } else {
            let pinned = search.pinned().is_some_and(Result::is_ok);
            let options = replay::Options { pinned, estimates: self.reply == Reply::EstimatedReplay };
            Replay::of(&cx, &query.plan, file.entries.len(), &planned, options)?.map_or(Answer::Keep, Answer::Replay)
        };
        Ok(search.lapsed_pin(None).into_iter().fold(answer, |answer, note| Answer::Noted(note, answer.into())))
    }
}

/// Answers the extension until its JVM goes away.
pub fn serve(mut wire: Wire) -> io::Result<()> {
    let mut loaded = LoadedRules::default();
    loop {
        let answer = match wire.receive() {
            Ok(Incoming::Query(request)) => catch_unwind(AssertUnwindSafe(|| handle(*request, &mut wire, &mut loaded)))
                .unwrap_or_else(|_| Err(Problem::new("the planner met an internal error")))
                .unwrap_or_else(|problem| Answer::Failed(problem.one_line())),
            Ok(_) => Answer::Failed("the planner expected a query".into()),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Answer::Failed(error.to_string()),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(error),
        };
        wire.send(&Outgoing::Answer(&answer))?;
    }
}

fn handle(mut request: Request, wire: &mut Wire, loaded: &mut LoadedRules) -> Result<Answer, Problem> {
    let Some(Planning { pick, rules, advise, strict, shows_partitions, timeout }) = request.planning.take() else {
        return gathering::complete(wire, request, Effort::Whole).map(|_| Answer::Keep);
    };
    // The other half of the time is left for planning.
    let most = Duration::from_millis(timeout / 2);
    let effort = match request.save {
        None if rules.is_empty() && pick == Pick::First => Effort::None,
        None => Effort::Worthwhile { most, is_patient: strict, has_users_rules: !rules.is_empty() },
        Some(_) => Effort::Within(most),
    };
    let file = gathering::complete(wire, request, effort)?;
    let rules = loaded.get(RuleFiles::default().with_paths(rules)?.users)?;
    let planner = Planner::new(rules, Selection::Pick(pick), if advise { Reply::Advice } else { Reply::Replay });
    Ok(Planner { demands: Demands { shows_partitions, ..Demands::default() }, ..planner }.answer(&file))
}

/// Rule sets by the text of the users' files, so that an edit takes effect on the next query. The newest is last.
#[derive(Default)]
struct LoadedRules(Vec<(Vec<Source>, Arc<RuleSet>)>);

impl LoadedRules {
    fn get(&mut self, users: Vec<Source>) -> Result<Arc<RuleSet>, Problem> {
        let rules = match self.0.iter().position(|(sources, _)| *sources == users) {
            Some(position) => self.0.remove(position).1,
            None => {
                let files = RuleFiles { users: users.clone(), ..RuleFiles::built_in().without_optimizer() };
                files.load().map_err(|mut problems| problems.0.remove(0))?.into()
            }
        };
        if self.0.len() == LOADED_RULE_SETS {
            self.0.remove(0);
        }
        self.0.push((users, rules.clone()));
        Ok(rules)
    }
}
