//! Why a plan is as it is, and why it is not otherwise.

mod decision;
mod rewrites;

use itertools::Itertools;

use crate::builtins::Context;
use crate::explain::candidates::decision;
use crate::explain::{tree, words};
use crate::plan::{Op, Plan, Trait, op};
use crate::profile::settings;
use crate::query::Query;
use crate::search::{Choice, Pick, Priced, Search};
use crate::source::Problem;

/// The word that asks about the joins that have a hint.
const HINT: &str = "hint";

#[derive(Debug, Default)]
pub struct Question {
    /// Each is a table, part of an operator's or a rule's name, a row of `explain`, or `hint`. All must fit a node.
    pub about: Vec<String>,
    /// Part of the name of an operator or a rule that was not chosen.
    pub instead: Option<String>,
}

struct Inquiry<'s, 'c> {
    cx: &'c Context,
    search: &'s Search<'c>,
    question: &'s Question,
    pick: Pick,
    priced: Priced<'c>,
}

pub fn why(query: &Query, pick: Pick, question: &Question) -> Result<String, Problem> {
    let cx = &query.context();
    let search = &Search::new(cx, &query.plan);
    let inquiry = Inquiry { cx, search, question, pick, priced: search.price(&search.pick(pick)?)? };
    let (lines, mut told, mut parts) = (tree::lines(&inquiry.priced.planned.executed), Vec::new(), Vec::new());
    let fits = |row: &usize| question.about.iter().all(|word| inquiry.is_about(word, *row, lines[*row].plan));
    let rows = (0..lines.len()).filter(fits).collect_vec();
    if rows.is_empty() {
        return Err(nothing_fits(question, &lines));
    }
    let parents = tree::parents(&lines);
    for row in rows {
        let node = lines[row].plan;
        match inquiry.choice_behind(node) {
            Some(choice) if told.iter().any(|earlier| std::ptr::eq(*earlier, choice)) => {}
            Some(choice) => {
                told.push(choice);
                parts.extend(inquiry.decision(choice).map(|text| format!("Row {}: {text}", row + 1)));
            }
            None if question.about.is_empty() || question.instead.is_some() => {}
            None => {
                let above =
                    std::iter::successors(parents[row], |parent| parents[*parent]).map(|parent| lines[parent].plan);
                parts.push(format!("Row {}: {}", row + 1, inquiry.added(node, above)));
            }
        }
    }
    parts.extend(inquiry.rewrites(query)?);
    parts.extend(search.lapsed_pin(Some(&query.name)).map(|note| note + "\n"));
    match (&question.instead, parts.is_empty()) {
        (Some(word), true) => Err(Problem::new(format!("no rule here could give `{word}`"))
            .help("`plansmith rules list` names the rules")
            .suggest(word, cx.rules.active().filter_map(|rule| rule.name.rsplit('.').next()))),
        (None, true) => Ok("No node had an alternative. Name one to see its rule.\n".to_owned()),
        (_, false) => {
            let settings = given_settings(cx).map(|(key, value)| format!("You set {key}={value}.\n")).join("");
            Ok(format!(
                "The {pick} plan costs {}.\n{settings}\n{}",
                words::seconds(inquiry.priced.cost),
                parts.join("\n")
            ))
        }
    }
}

/// Those of `SET` lines, flags and the captured session. The others that are recorded describe the cluster.
fn given_settings(cx: &Context) -> impl Iterator<Item = (&String, &String)> {
    cx.settings.given().iter().filter(|(key, _)| key.starts_with("spark.sql.") && settings::lookup(key).is_some())
}

fn nothing_fits(question: &Question, lines: &[tree::Line]) -> Problem {
    let tables = lines.iter().filter_map(|line| line.plan.relation()).map(|relation| relation.short_name());
    let names = tables.chain(lines.iter().map(|line| line.plan.name().trim_end_matches("Exec"))).unique().collect_vec();
    Problem::new(format!("no node of the plan fits `{}`", question.about.join(" ")))
        .help(format!("it has {}; to ask about what it lacks, use --not", names.join(", ")))
}

/// Whether a name holds a word, whatever the letter case and the underscores.
fn mentions(name: &str, word: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().replace(['_', '-', ' '], "");
    plain(name).contains(&plain(word))
}

/// The hints on a logical join, such as `Broadcast on orders`.
fn hints(join: &Plan) -> impl Iterator<Item = String> {
    let sides = op::Join::of(join).map(|join| [(join.left_hint, join.left), (join.right_hint, join.right)]);
    sides.into_iter().flatten().filter_map(|(hint, side)| Some(format!("{} on {}", hint?.0, side.sources())))
}

impl<'c> Inquiry<'_, 'c> {
    fn is_about(&self, word: &str, row: usize, node: &Plan) -> bool {
        let is_table = |node: &Plan| node.relation().is_some_and(|relation| relation.is_called(word));
        if self.priced.planned.nodes().into_iter().any(is_table) {
            // Its scan, and the join that brings it in.
            let reads_only_it = |side: &Plan| side.walk().filter(|node| node.children().is_empty()).all(is_table);
            return is_table(node) || node.children().len() > 1 && node.children().iter().any(reads_only_it);
        }
        match word.parse::<usize>() {
            Ok(number) => number == row + 1,
            _ if word.eq_ignore_ascii_case(HINT) => {
                node.origin().link.as_ref().is_some_and(|link| hints(link).count() > 0)
            }
            _ => mentions(node.name(), word) || node.origin().rule.as_ref().is_some_and(|rule| mentions(rule, word)),
        }
    }

    /// None for a node that preparation added.
    fn choice_behind(&self, node: &Plan) -> Option<&Choice<'c>> {
        let link = node.origin().link.as_ref().filter(|_| node.origin().rule.is_some())?;
        self.priced.planned.choices().find(|choice| choice.candidate.logical == *link)
    }

    /// What the nearest planned node `above` requires, that made preparation add this one.
    fn added<'p>(&self, node: &Plan, mut above: impl Iterator<Item = &'p Plan>) -> String {
        let cx = self.cx;
        let reader = above
            .find(|parent| parent.origin().rule.is_some())
            .filter(|_| cx.is_a(node, Trait::Exchange) || node.is(Op::SortExec));
        let need = reader.and_then(|reader| {
            let side = reader.children().iter().position(|side| side.walk().any(|below| below == node))?;
            let (required, input) = (cx.requirements(reader).get(side)?.clone(), node.child()?);
            let (needed, given) = match node.is(Op::SortExec) {
                true => (
                    format!("rows sorted by {}", cx.show(&required.ordering.into())),
                    cx.show(&cx.ordering(input).into()),
                ),
                false => (required.distribution.to_string(), cx.partitioning(input).to_string()),
            };
            let declared = &cx.rules.definition(reader).span;
            Some(format!(
                "  {} requires {needed} ({declared}),\n  and its input delivers {given}\n",
                decision(cx, reader)
            ))
        });
        format!(
            "{}\n  added by preparation; `plansmith trace` shows each of its rules\n{}",
            decision(cx, node),
            need.unwrap_or_default()
        )
    }
}
