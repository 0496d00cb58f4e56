//! How a pin words one choice: `"BroadcastHashJoin Inner BuildRight" by reorder_joins`, or `"FileScan of orders"`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;

use crate::builtins::Context;
use crate::memo::Candidate;
use crate::plan::properties::Partitioning;
use crate::plan::{Name, Op, Plan, Type, Value};
use crate::search::Choice;

/// Sizes stand in parentheses. They follow the statistics, so a pin prefers them but does not insist.
static SIZE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r" \(\d+\)").expect("the expression is valid"));

pub fn without_sizes(step: &str) -> std::borrow::Cow<'_, str> {
    SIZE.replace_all(step, "")
}

pub struct Outliner<'c> {
    cx: &'c Context,
    /// How the step of each of the query's leaves ends, by the leaf's key. A table's second use is `orders#2`.
    pub leaves: IndexMap<u64, String>,
}

impl<'c> Outliner<'c> {
    pub fn new(cx: &'c Context, query: &Plan) -> Self {
        let mut uses = foldhash::HashMap::default();
        let leaves = query.walk().filter(|node| node.children().is_empty()).unique().map(|leaf| {
            let name = leaf_name(leaf);
            let count: usize = *uses.entry(name).and_modify(|count| *count += 1).or_insert(1);
            (leaf.key(), if count == 1 { format!(" of {name}") } else { format!(" of {name}#{count}") })
        });
        Self { cx, leaves: leaves.collect() }
    }

    pub fn write(&self, choice: &Choice) -> String {
        let (candidate, inputs) = (&choice.candidate, choice.inputs.iter().map(|input| self.write(input)).join(""));
        if self.is_unremarkable(candidate) {
            return inputs;
        }
        let step =
            self.step(candidate).replace('\\', r"\\").replace('"', "\\\"").replace('{', r"\{").replace('\n', r"\n");
        let rewrites = self.rewrites(candidate);
        let by = if rewrites.is_empty() { String::new() } else { format!(" by {}", rewrites.join(", ")) };
        if inputs.is_empty() { format!("\"{step}\"{by}\n") } else { format!("\"{step}\"{by} {{\n{inputs}}}\n") }
    }

    /// Whether it only drops rows or columns. Those come and go with Spark's runtime filters, so a pin may skip them.
    pub fn is_plumbing(candidate: &Candidate) -> bool {
        candidate.holes.len() == 1 && candidate.nodes().all(Plan::is_plumbing)
    }

    pub fn is_unremarkable(&self, candidate: &Candidate) -> bool {
        Self::is_plumbing(candidate) && self.rewrites(candidate).is_empty()
    }

    pub fn step(&self, candidate: &Candidate) -> String {
        let shown = candidate.nodes().filter(|node| Self::is_plumbing(candidate) || !node.is_plumbing());
        let leaf = candidate.covered().find(|node| node.children().is_empty());
        let known = |leaf: &Plan| self.leaves.get(&leaf.key()).cloned();
        let table = leaf.map(|leaf| known(leaf).unwrap_or_else(|| format!(" of {}", leaf_name(leaf))));
        shown.map(describe).join(", ") + &table.unwrap_or_default()
    }

    /// The rewrites behind it. Most rewrites make projections, so those tell nothing.
    pub fn rewrites(&self, candidate: &Candidate) -> Vec<Name> {
        let nodes = candidate.covered().chain(candidate.nodes()).filter(|node| !node.is(Op::Project));
        nodes.filter_map(|node| self.cx.rewrite_behind(node)).unique().collect()
    }
}

fn leaf_name(leaf: &Plan) -> &str {
    leaf.relation().map(|relation| relation.short_name()).filter(|name| !name.is_empty()).unwrap_or(leaf.name())
}

/// An operator, and those of its fields that a rule decides.
fn describe(node: &Plan) -> String {
    let fields = node.operator().fields.iter().zip(node.fields());
    let decided =
        fields.filter(|(field, value)| field.default.as_ref() != Some(*value)).filter_map(|(field, value)| {
            Some(match (value, &field.ty) {
                (Value::Symbol(member), _) => member.to_string(),
                (Value::Number(size), Type::Optional(_)) => format!("{} ({size:.0})", field.name),
                (Value::Partitioning(Partitioning::Single), _) => "single".to_owned(),
                (Value::Partitioning(partitioning), _) => format!("({})", partitioning.partitions()),
                _ => return None,
            })
        });
    std::iter::once(node.name().trim_end_matches("Exec").to_owned()).chain(decided).join(" ")
}
