//! A plan with each node's estimates, cost and rule: the `cost` and `json` formats.

use serde::Serialize;

use super::words::{self, columns};
use super::{spark, tree};
use crate::builtins::Context;
use crate::plan::{Name, Plan};

/// The most characters of a node's line in the `cost` format. The `spark` format has all of it.
const LINE_WIDTH: usize = 100;

#[derive(Debug, Clone, Serialize)]
pub struct Annotated {
    pub operator: Name,
    /// Its line in Spark's text.
    pub description: String,
    pub rows: f64,
    pub bytes: f64,
    /// The seconds of this node alone.
    pub cost: f64,
    /// None for a node that preparation added.
    pub rule: Option<Name>,
    pub children: Vec<Annotated>,
    pub subqueries: Vec<Annotated>,
}

impl Annotated {
    pub fn of(cx: &Context, plan: &Plan) -> Self {
        let plan = tree::unwrapped(plan);
        Self {
            operator: plan.operator().name.clone(),
            description: cx.describe(plan),
            rows: cx.rows(plan).round(),
            bytes: cx.bytes(plan).round(),
            cost: cx.cost(plan),
            rule: plan.origin().rule.clone(),
            children: plan.children().iter().map(|child| Self::of(cx, child)).collect(),
            subqueries: plan.inner_plans().into_iter().map(|inner| Self::of(cx, inner)).collect(),
        }
    }
}

/// One row for each node, and the whole plan's cost.
pub fn costs(cx: &Context, plan: &Plan, total: f64) -> String {
    let rows = tree::lines(plan).into_iter().map(|tree::Line { margin, plan, .. }| {
        let line = words::shortened(&cx.describe(plan), LINE_WIDTH.saturating_sub(margin.len()).max(LINE_WIDTH / 2));
        let cost = Some(cx.cost(plan)).filter(|cost| *cost > 0.0).map(words::seconds);
        let rule = plan.origin().rule.as_deref().unwrap_or_default().to_owned();
        [margin + &line, words::amount(cx.rows(plan)), words::bytes(cx.bytes(plan)), cost.unwrap_or_default(), rule]
    });
    let heading = ["Plan", "Rows", "Bytes", "Cost", "Rule"].map(str::to_owned);
    format!("{}Total cost: {}\n", columns(std::iter::once(heading).chain(rows)), words::seconds(total))
}

/// A plan in the `json` format.
#[derive(Serialize)]
pub struct Explained {
    pub query: String,
    /// In seconds.
    pub cost: f64,
    /// The text of Spark's `executedPlan`.
    pub plan: String,
    pub tree: Annotated,
}

impl Explained {
    pub fn of(cx: &Context, name: &str, executed: &Plan, priced: &crate::search::Priced) -> Self {
        let tree = Annotated::of(cx, &priced.planned.executed);
        Self { query: name.to_owned(), cost: priced.cost, plan: spark(cx, executed), tree }
    }
}
