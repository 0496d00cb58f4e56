//! Chooses among the candidates: Spark's way, or by cost.
//!
//! | Module | Job |
//! |---|---|
//! | `first` | Takes the first preferred candidate for each node, as Spark does. |
//! | `seal` | Finds the nodes that must stay as `first` planned them. |
//! | `forced`, `normalize` | Apply the rewrites that replace what they match. |
//! | `explore` | Runs the rewrites that add equivalent plans to the memo. |
//! | `join_order` | Finds the best orders of a tree of joins. |
//! | `soundness` | Checks each rewrite's result. |
//! | `implement` | Runs the strategies on every plan that the rewrites found. |
//! | `tune` | Runs the rewrites of physical operators on the strategies' results. |
//! | `extract` | Keeps the cheapest ways to compute each class. |
//! | `memory` | Adds up what a plan's joins hold. |
//! | `cheapest` | Prices the finalists as whole plans, and weighs them against `first`'s. |
//! | `pin` | Writes a plan down, and finds it again. |
//! | `substitute` | Prices a plan with one choice changed. |

mod cheapest;
mod choice;
mod explore;
mod extract;
mod first;
mod forced;
mod implement;
mod join_order;
mod layout;
mod memory;
mod no_plan;
mod normalize;
mod pin;
mod rewriting;
mod seal;
mod soundness;
mod substitute;
mod tune;

use std::cell::{OnceCell, Ref, RefCell};
use std::rc::Rc;

pub use cheapest::{Listed, MAX_CANDIDATES, Priced};
pub use choice::{Choice, Planned};
use first::{First, Rules};
use foldhash::HashSet;
use indexmap::IndexMap;
use join_order::JoinOrders;
use seal::Seals;
pub use seal::is_all_sealed;
use serde::{Deserialize, Serialize};

use crate::builtins::Context;
use crate::dsl::{Attempt, Rule};
use crate::memo::Memo;
use crate::plan::{Builder, Name, Plan, op};
use crate::prepare::Preparation;
use crate::source::Problem;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    clap::ValueEnum,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Pick {
    /// Spark's way: the first candidate that a rule prefers.
    First,
    /// The candidate of least cost.
    #[default]
    Cheapest,
}

/// A way to name one of a query's plans.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Selection {
    #[strum(to_string = "the {0} plan")]
    Pick(Pick),
    #[strum(to_string = "Spark's plan")]
    Sparks,
    /// A row, counted from 1, of the list of the `top` cheapest.
    #[strum(to_string = "candidate {number}")]
    Candidate { number: usize, top: usize },
}

/// How far a plan is prepared. The two differ only under AQE.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// Spark's `executedPlan` before the query starts.
    Planning,
    /// With dynamic pruning resolved and exchanges reused.
    Running,
}

/// What is asked of a search, beyond its query.
#[derive(Debug, Clone, Default)]
pub struct Demands {
    /// Whether the result's partitions reach users' code, as those of a cache or an RDD do.
    pub shows_partitions: bool,
    /// For testing rewrites. Those named here fire wherever they are correct, and `cheapest` takes the plan that uses
    /// them most, whatever it costs.
    pub favoured: Vec<Name>,
}

type Chosen<'c> = Result<Rc<Choice<'c>>, Problem>;

/// The planning of one query.
pub struct Search<'c> {
    pub cx: &'c Context,
    root: Plan,
    demands: Demands,
    memo: RefCell<Memo<'c>>,
    orders: JoinOrders,
    /// The queries and subqueries whose rewrites are in the memo.
    explored: RefCell<HashSet<u64>>,
    pinned: OnceCell<Result<Planned<'c>, Problem>>,
}

impl<'c> Search<'c> {
    pub fn new(cx: &'c Context, query: &Plan) -> Self {
        Self {
            cx,
            root: query.clone(),
            demands: Demands::default(),
            memo: RefCell::new(Memo::new(&cx.facts)),
            orders: JoinOrders::default(),
            explored: RefCell::default(),
            pinned: OnceCell::new(),
        }
    }

    pub fn demanding(self, demands: Demands) -> Self {
        Self { demands, ..self }
    }

    pub fn pick(&self, pick: Pick) -> Result<Planned<'c>, Problem> {
        match (self.pinned(), pick) {
            (Some(Ok(pinned)), _) => self.prepare_again(pinned, Moment::Planning),
            (_, Pick::First) => self.first(Rules::InForce, Moment::Planning),
            (_, Pick::Cheapest) => self.cheapest(),
        }
    }

    pub fn select(&self, selection: Selection) -> Result<Planned<'c>, Problem> {
        match selection {
            Selection::Pick(pick) => self.pick(pick),
            Selection::Sparks => self.sparks(),
            Selection::Candidate { number, top } => {
                let listed = self.top(top)?;
                let missing = || Problem::new(format!("there is no candidate {number}; the last is {}", listed.len()));
                let chosen = listed.get(number.wrapping_sub(1)).ok_or_else(missing)?;
                self.prepare_again(&chosen.priced.planned, Moment::Planning)
            }
        }
    }

    /// Spark's own plan: `first` under the built-in rules alone, or under the given rules if there are no others.
    pub fn sparks(&self) -> Result<Planned<'c>, Problem> {
        self.first(Rules::sparks(self.cx), Moment::Planning)
    }

    /// A plan's own candidates, and all that the search by cost has considered so far.
    pub fn memo(&self, planned: &Planned<'c>) -> Ref<'_, Memo<'c>> {
        planned.choices().for_each(|choice| self.memo.borrow_mut().offer(&choice.candidate));
        self.memo.borrow()
    }

    /// What a rewrite makes of one node, with the evidence.
    pub fn attempts(&self, rewrite: &Rule, node: &Plan) -> Vec<Attempt> {
        explore::Explorer::new(self.cx, &self.memo, &self.orders).attempts(rewrite, node)
    }

    /// The same choices, prepared for another moment.
    pub fn prepare_again(&self, planned: &Planned<'c>, moment: Moment) -> Result<Planned<'c>, Problem> {
        let first = First::new(self.cx, Rules::InForce);
        let subquery = |query: &Plan| match planned.subqueries.get(query) {
            Some(choice) => Ok(choice.clone()),
            None => first.choose(&self.answer(query, Rules::InForce)?),
        };
        self.finish(planned.choice.clone(), &subquery, moment)
    }

    fn first(&self, rules: Rules, moment: Moment) -> Result<Planned<'c>, Problem> {
        let first = First::new(self.cx, rules);
        let choose = |query: &Plan| first.choose(&self.answer(query, rules)?);
        let choice = choose(&self.root);
        self.cx.check()?;
        self.finish(choice?, &choose, moment)
    }

    /// What must stay as it is in `first`'s plan, or in Spark's if the rules in force leave `first` with none.
    fn seals(&self, first: Result<&Planned<'c>, &Problem>) -> Result<Seals<'c>, Problem> {
        self.cx.rules.require_search()?;
        let sparks =
            |problem: &Problem| self.first(Rules::sparks(self.cx), Moment::Running).map_err(|_| problem.clone());
        Ok(seal::seals(self.cx, &first.cloned().or_else(sparks)?, self.demands.shows_partitions))
    }

    /// What the strategies are asked to plan for a query or a subquery.
    fn answer(&self, query: &Plan, rules: Rules) -> Result<Plan, Problem> {
        let forces = rules == Rules::InForce && self.cx.rules.has_forced_rewrites();
        let answer = self.cx.build(op::ReturnAnswer { child: query })?;
        if forces { forced::forced(self.cx, &answer) } else { Ok(answer) }
    }

    /// Prepares a choice, choosing for its subqueries as preparation meets them.
    fn finish(
        &self,
        choice: Rc<Choice<'c>>,
        choose: &dyn Fn(&Plan) -> Chosen<'c>,
        moment: Moment,
    ) -> Result<Planned<'c>, Problem> {
        let subqueries = RefCell::new(IndexMap::new());
        let plan_subquery = |query: &Plan| {
            let choice = choose(query)?;
            subqueries.borrow_mut().insert(query.clone(), choice.clone());
            Ok(choice.physical.clone())
        };
        let preparation = Preparation::new(self.cx, &plan_subquery);
        let executed =
            if moment == Moment::Running { preparation.as_run() } else { preparation }.run(&choice.physical)?;
        Ok(Planned { executed, choice, subqueries: subqueries.into_inner() })
    }
}
