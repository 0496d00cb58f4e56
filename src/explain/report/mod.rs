//! One self-contained HTML page: a query's candidates side by side.

mod drawing;

use drawing::{Kind, Node, Row};
use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use super::words::{amount, bytes, seconds};
use super::{tree, without_ids};
use crate::builtins::Context;
use crate::plan::{Name, Plan};
use crate::search::{Listed, Search};
use crate::source::Problem;

/// An actual number of rows is flagged if the estimate was off by this factor.
const SURPRISE: f64 = 10.0;

/// An operator of a plan that ran, in a list with parents first. `run --measured` saves them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Measured {
    pub depth: usize,
    pub text: String,
    pub estimate: Option<f64>,
    pub rows: Option<u64>,
}

#[derive(Serialize)]
struct Page<'a> {
    query: &'a str,
    candidates: Vec<Column>,
    measured: Vec<Row>,
    kinds: Vec<Kind>,
    rules: Vec<Listing<'a>>,
}

#[derive(Serialize)]
struct Column {
    cost: String,
    /// Spark's cost over this one's.
    gain: Option<String>,
    is_sparks: bool,
    is_picked: bool,
    is_shown: bool,
    /// The number of the candidate that its differences are marked against.
    against: usize,
    /// For each kind of work: its seconds, and their percentage of the dearest candidate's.
    shares: Vec<(Kind, String, f64)>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Listing<'a> {
    name: &'a str,
    place: String,
    doc: &'a str,
    source: String,
}

pub fn html(search: &Search, query: &str, top: usize, measured: &[Measured]) -> Result<String, Problem> {
    let (cx, listed) = (search.cx, search.top(top)?);
    let sparks = listed.iter().position(|listed| listed.is_sparks).unwrap_or_default();
    let picked = listed.iter().position(|listed| listed.is_picked).unwrap_or_default();
    let rival =
        if picked == sparks { (0..listed.len()).find(|other| *other != sparks).unwrap_or(sparks) } else { picked };
    let dearest = listed.iter().map(|listed| listed.priced.cost).fold(f64::MIN_POSITIVE, f64::max);
    let nodes = || listed.iter().flat_map(|listed| listed.priced.planned.nodes());
    let dearest_node = nodes().map(|node| cx.cost(node)).fold(f64::MIN_POSITIVE, f64::max);
    let column = |(position, own): (usize, &Listed)| {
        let against = if position == sparks { rival } else { sparks };
        let work = own
            .priced
            .planned
            .nodes()
            .into_iter()
            .map(|node| (Kind::of(&cx.describe(node)), cx.cost(node)))
            .into_grouping_map()
            .sum();
        let share = |kind| work.get(&kind).map(|cost| (kind, seconds(*cost), 100.0 * cost / dearest));
        Column {
            cost: seconds(own.priced.cost),
            gain: (position != sparks)
                .then(|| format!("{:.2}×", listed[sparks].priced.cost / own.priced.cost.max(f64::MIN_POSITIVE))),
            is_sparks: own.is_sparks,
            is_picked: own.is_picked,
            is_shown: position == sparks || position == rival,
            against: against + 1,
            shares: Kind::iter().filter_map(share).collect(),
            rows: planned_rows(
                cx,
                &own.priced.planned.executed,
                &listed[against].priced.planned.executed,
                dearest_node,
            ),
        }
    };
    let candidates = listed.iter().enumerate().map(column).collect_vec();
    let used: IndexSet<&Name> =
        candidates.iter().flat_map(|column| &column.rows).flat_map(|row| &row.node.rules).collect();
    let rules = used.into_iter().sorted().filter_map(|name| listing(cx, name)).collect();
    let page = Page { query, rules, candidates, measured: measured_rows(measured), kinds: Kind::iter().collect() };
    // The template's extension turns escaping on.
    let rendered =
        minijinja::Environment::new().render_named_str("report.html", include_str!("report.html"), Serde(page));
    cx.check()?;
    rendered.map_err(|error| Problem::new(format!("cannot write the report: {error}")))
}

fn listing<'c>(cx: &'c Context, name: &str) -> Option<Listing<'c>> {
    let rule = cx.rules.rule(name).or_else(|| cx.rules.rules.iter().find(|retired| retired.name == name))?;
    let indent = rule.span.before_on_line();
    let source = rule.span.text().lines().map(|line| line.strip_prefix(indent).unwrap_or(line)).join("\n");
    Some(Listing { name: &rule.name, place: rule.span.to_string(), doc: &rule.doc, source })
}

/// A node is marked if the other plan has no like node over the same tables.
fn planned_rows(cx: &Context, plan: &Plan, other: &Plan, dearest_node: f64) -> Vec<Row> {
    let identity = |node: &Plan| (without_ids(cx, node), node.sources());
    let mut unmatched: HashMap<_, usize> =
        tree::lines(other).iter().map(|line| identity(line.plan)).counts().into_iter().collect();
    let lines = tree::lines(plan);
    let nodes = lines.iter().zip(tree::parents(&lines)).map(|(line, parent)| {
        let (node, cost) = (line.plan, cx.cost(line.plan));
        let twin = unmatched.get_mut(&identity(node)).filter(|left| **left > 0).map(|left| *left -= 1);
        let rewrite = node.origin().link.iter().chain([node]).filter_map(|made| cx.rewrite_behind(made));
        let reused = node.original();
        Node {
            kind: Kind::of(&cx.describe(reused.unwrap_or(node))),
            table: node.relation().map(|relation| relation.short_name().to_owned()).or(reused.map(Plan::sources)),
            rows: amount(cx.rows(node)),
            note: format!("{} in {} tasks", bytes(cx.bytes(node)), cx.tasks(node)),
            cost: if cost > 0.0 { seconds(cost) } else { String::new() },
            share: 100.0 * cost / dearest_node,
            rules: node.origin().rule.clone().into_iter().chain(rewrite).unique().collect(),
            is_marked: twin.is_none(),
            is_subquery: parent.is_some_and(|parent| !lines[parent].reads(node)),
            ..Node::new(&without_ids(cx, node), parent)
        }
    });
    drawing::lay_out(nodes.collect())
}

fn measured_rows(operators: &[Measured]) -> Vec<Row> {
    let parents = tree::parents_by(operators.iter().map(|operator| operator.depth));
    let nodes = operators.iter().zip(parents).map(|(operator, parent)| {
        let actual = operator.rows.map(|rows| rows as f64);
        let is_off = |(actual, estimate): (f64, f64)| actual.max(estimate) > SURPRISE * actual.min(estimate).max(1.0);
        Node {
            rows: actual.map(amount).unwrap_or_default(),
            cost: operator.estimate.map(amount).unwrap_or_default(),
            is_marked: actual.zip(operator.estimate).is_some_and(is_off),
            ..Node::new(&operator.text, parent)
        }
    });
    drawing::lay_out(nodes.collect())
}
