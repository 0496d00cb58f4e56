//! Planning step by step: the rewrites that were taken, each `PlanLater` filled in, and each rule of preparation.

use std::cell::RefCell;

use itertools::Itertools;

use super::answers::{Answer, answers, cite, is_limit, is_prefer};
use crate::builtins::Context;
use crate::explain::words::shortened;
use crate::explain::{self, diff, tree, without_ids};
use crate::plan::Plan;
use crate::prepare::Preparation;
use crate::search::{Choice, Planned};
use crate::source::Problem;

/// The most characters of a node's line.
const LINE_WIDTH: usize = 110;

pub fn trace<'c>(cx: &'c Context, query: &Plan, planned: &Planned<'c>) -> Result<String, Problem> {
    let mut text = format!("== Optimized logical plan ==\n{}", drawing(cx, query, false));
    let rewrites = planned.choice.walk().flat_map(|choice| choice.candidate.covered());
    let rewrites = rewrites.filter_map(|node| cx.rewrite_behind(node)).unique().join(", ");
    let taken = planned.choice.logical_tree(cx);
    if let Some(rewritten) = taken.child().filter(|rewritten| *rewritten != query) {
        let changes = diff::trees(&drawing(cx, query, false), &drawing(cx, rewritten, false));
        text += &format!("\n== Rewrites: {rewrites} ==\n{changes}");
    }
    let mut tracer = Tracer { cx, steps: 0, text };
    tracer.text += "\n== Strategies ==\n";
    tracer.step(&planned.choice, "");
    for (number, choice) in (1..).zip(planned.subqueries.values()) {
        tracer.step(choice, &format!(", subquery {number}"));
    }
    let (preparation, executed) = (preparation(cx, planned)?, explain::spark(cx, &planned.executed));
    Ok(format!("{}== Preparation ==\n{preparation}\n== Executed plan ==\n{executed}", tracer.text))
}

fn line(cx: &Context, node: &Plan) -> String {
    shortened(&without_ids(cx, node), LINE_WIDTH)
}

/// In a fragment, a logical node is a hole, and what lies beneath it is left out.
fn drawing(cx: &Context, plan: &Plan, is_fragment: bool) -> String {
    let (lines, mut text, mut hidden) = (tree::lines(plan), String::new(), Vec::new());
    for (tree::Line { margin, plan, stage }, parent) in lines.iter().zip(tree::parents(&lines)) {
        let is_beyond = |parent: usize| hidden[parent] || lines[parent].plan.is_logical() || !lines[parent].reads(plan);
        hidden.push(is_fragment && parent.is_some_and(is_beyond));
        if hidden.last() == Some(&false) {
            let later = if is_fragment && plan.is_logical() { "PlanLater " } else { "" };
            let stage = stage.map(|id| format!("*({id}) ")).unwrap_or_default();
            text += &format!("{margin}{stage}{later}{}\n", line(cx, plan));
        }
    }
    text
}

struct Tracer<'c> {
    cx: &'c Context,
    steps: usize,
    text: String,
}

impl<'c> Tracer<'c> {
    fn step(&mut self, choice: &Choice<'c>, purpose: &str) {
        let (cx, candidate) = (self.cx, &choice.candidate);
        self.steps += 1;
        let number = self.steps;
        self.text += &format!("Step {number}{purpose}: {}\n", line(cx, &candidate.logical));
        for answer in answers(cx, candidate) {
            self.text += &format!("  {}{}: {}\n", answer.rule.name, answer.items(), summary(&answer));
        }
        let varied =
            candidate.nodes().filter_map(|node| cx.rewrite_behind(node)).unique().map(|name| format!(", then {name}"));
        self.text += &format!("  Takes {}{}:\n", candidate.rule.name, varied.format(""));
        self.text.extend(drawing(cx, &candidate.fragment, true).lines().map(|line| format!("    {line}\n")));
        self.text += "\n";
        choice.inputs.iter().for_each(|input| self.step(input, &format!(", a PlanLater of step {number}")));
    }
}

fn summary(answer: &Answer) -> String {
    let Some(standing) = answer.candidate.as_ref().map(|candidate| candidate.standing) else {
        return format!("no, {}", answer.refusal());
    };
    let beyond =
        answer.guards(is_limit, false).map(|verdict| format!("; beyond its limit, {}", cite(verdict))).join("");
    match (standing.force, standing.prefer) {
        (Some(rank), _) => format!("forced at rank {rank}"),
        (None, Some(rank)) => format!("preferred at rank {rank}{beyond}"),
        (None, None) => {
            format!("valid but not preferred, {}{beyond}", answer.guards(is_prefer, false).map(cite).join("; "))
        }
    }
}

fn preparation(cx: &Context, planned: &Planned) -> Result<String, Problem> {
    let (last, text) = (RefCell::new(drawing(cx, &planned.choice.physical, false)), RefCell::new(String::new()));
    let observe = |pass: &str, plan: &Plan| {
        let before = last.replace(drawing(cx, plan, false));
        *text.borrow_mut() += &match diff::trees(&before, &last.borrow()) {
            changes if changes.is_empty() => format!("{pass}: no change\n"),
            changes => format!("{pass}:\n{changes}"),
        };
    };
    let unplanned = || Problem::new("no plan for a subquery");
    let subquery =
        |query: &Plan| planned.subqueries.get(query).map(|choice| choice.physical.clone()).ok_or_else(unplanned);
    Preparation::new(cx, &subquery).observed_by(&observe).run(&planned.choice.physical)?;
    Ok(text.into_inner())
}
