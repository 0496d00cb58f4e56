//! Chooses among the candidates: Spark's way, or by cost.

mod choice;
mod first;
pub mod no_plan;

use std::cell::RefCell;
use std::rc::Rc;

pub use choice::{Choice, Planned};
use indexmap::IndexMap;
pub use no_plan::FORBIDDEN_BY;

use crate::dsl::Context;
use crate::memo::Memo;
use crate::plan::{Builder, Plan};
use crate::prepare;
use crate::source::Problem;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    clap::ValueEnum,
    serde::Serialize,
    serde::Deserialize,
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

/// The planning of one query.
pub struct Search<'c> {
    pub cx: &'c Context,
    root: Plan,
    memo: RefCell<Memo<'c>>,
}

impl<'c> Search<'c> {
    pub fn new(cx: &'c Context, query: &Plan) -> Self {
        Self { cx, root: query.clone(), memo: RefCell::default() }
    }

    pub fn pick(&self, pick: Pick) -> Result<Planned<'c>, Problem> {
        match pick {
            Pick::First | Pick::Cheapest => self.first(first::Rules::InForce),
        }
    }

    /// Spark's own plan: `first` under the built-in rules alone, or under the given rules if there are no others.
    pub fn sparks(&self) -> Result<Planned<'c>, Problem> {
        let has_built_in = self.cx.rules.rules.iter().any(|rule| rule.built_in);
        self.first(if has_built_in { first::Rules::BuiltIn } else { first::Rules::InForce })
    }

    fn first(&self, rules: first::Rules) -> Result<Planned<'c>, Problem> {
        let first = first::First::new(self.cx, &self.memo, rules);
        self.finish(&|query| first.choose(query))
    }

    /// Plans the query and, as preparation meets them, its subqueries.
    fn finish(&self, choose: &dyn Fn(&Plan) -> Result<Rc<Choice<'c>>, Problem>) -> Result<Planned<'c>, Problem> {
        let answer = |query: &Plan| choose(&self.cx.build("ReturnAnswer", [("child", query.clone().into())])?);
        let subqueries = RefCell::new(IndexMap::new());
        let plan_subquery = |query: &Plan| {
            let choice = answer(query)?;
            subqueries.borrow_mut().insert(query.clone(), choice.clone());
            Ok(choice.physical.clone())
        };
        let prepared = answer(&self.root)
            .and_then(|choice| Ok((prepare::prepare(self.cx, &choice.physical, &plan_subquery)?, choice)));
        self.cx.check()?;
        prepared.map(|(executed, choice)| Planned { choice, subqueries: subqueries.into_inner(), executed })
    }
}
