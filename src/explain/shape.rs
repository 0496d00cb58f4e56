//! A plan's shape: its text without the ids, paths and estimates that change while the plan does not.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use super::tree;
use crate::builtins::Context;
use crate::plan::{Expr, Plan};

static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r",? \[(plan_)?id=#?\d+\]",
        r"#\d+L?",
        r"Location: \w+(\([^)]*\))? ?\[[^\]]*\],? ?",
        // What follows the seed of a Bloom filter's hash is its capacity, an estimate of rows.
        r"(?<kept>, 42\)), \d+, \d+, 0, 0",
    ];
    Regex::new(&parts.join("|")).expect("the expression is valid")
});

pub fn shape(cx: &Context, plan: &Plan) -> String {
    tree::lines(plan).into_iter().map(|line| format!("{}{}\n", line.margin, without_ids(cx, line.plan))).collect()
}

/// A node's line in a shape.
pub fn without_ids(cx: &Context, node: &Plan) -> String {
    let line = cx.describe(node);
    // A literal such as `Brand#12` only looks as if it had an id.
    let literals = node.expressions().into_iter().flat_map(Expr::walk).filter_map(Expr::literal_text);
    let lookalikes = literals.filter(|text| text.contains('#')).unique();
    let kept = lookalikes.flat_map(|text| line.match_indices(text).map(|(at, text)| at..at + text.len())).collect_vec();
    let steady = VOLATILE.replace_all(&line, |found: &Captures| {
        let whole = found.get_match();
        let is_literal = kept.iter().any(|literal| literal.start <= whole.start() && whole.end() <= literal.end);
        if is_literal { whole.as_str() } else { found.name("kept").map_or("", |kept| kept.as_str()) }.to_owned()
    });
    steady.trim_end().replace(char::is_control, " ")
}
