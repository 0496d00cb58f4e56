//! Pins: a plan written down for one query, and found again whatever the costs have come to say.
//!
//! A pin is the outline of a tree of choices. Literals, ids and sizes are not in it, so the rules run again to fill
//! them in, free of their limits. Their `when` guards still hold, so a pin cannot make a plan wrong.

mod outline;
mod replay;

use std::cell::RefCell;
use std::fmt::Write;

use foldhash::HashMap;
use itertools::Itertools;
use outline::Outliner;
use replay::{Replay, Start};

use super::first::{First, Rules};
use super::{Chosen, Moment, Planned, Search};
use crate::dsl::format::format;
use crate::dsl::syntax::{Outline, Pin};
use crate::plan::{Plan, fingerprint};
use crate::source::{Problem, Source};

impl<'c> Search<'c> {
    /// The pin that has this query's fingerprint.
    pub fn pin(&self) -> Option<&'c Pin> {
        let pins = &self.cx.rules.pins;
        let fingerprint = pins.first().map(|_| fingerprint(&self.root))?;
        pins.iter().find(|pin| pin.query.fingerprint == fingerprint)
    }

    /// The pinned plan, as it will run, or why the query's pin no longer applies. None if it has no pin.
    pub fn pinned(&self) -> Option<&Result<Planned<'c>, Problem>> {
        let pin = self.pin()?;
        Some(self.pinned.get_or_init(|| {
            // A search of its own, so that what ignores the limits is never offered to `cheapest`.
            let replay = |start| Search::new(self.cx, &self.root).demanding(self.demands.clone()).replay(pin, start);
            let replayed = replay(Start::Unlimited).or_else(|problem| replay(Start::WithinLimits).map_err(|_| problem));
            replayed.map_err(|problem| {
                let place = problem.span().unwrap_or(&pin.name);
                Problem::at(place, format!("the pin `{}` no longer applies: {}", pin.name.text(), problem.message))
            })
        }))
    }

    /// Says so if a pin that is meant for this query, by its fingerprint or by its name, has no effect.
    pub fn lapsed_pin(&self, query_name: Option<&str>) -> Option<String> {
        if let Some(pinned) = self.pinned() {
            return pinned.as_ref().err().map(Problem::one_line);
        }
        let own = pin_name(query_name?);
        let name = &self.cx.rules.pins.iter().find(|pin| pin.name.text() == own)?.name;
        Some(format!("{name}: the pin `{}` no longer applies: the query has changed", name.text()))
    }

    fn replay(&self, pin: &Pin, start: Start) -> Result<Planned<'c>, Problem> {
        let seals = self.seals(self.first(Rules::InForce, Moment::Running).as_ref())?;
        let first = First::new(self.cx, Rules::InForce);
        let choose = |query: &Plan, outline: Option<&Outline>| -> Chosen<'c> {
            let answer = self.answer(query, Rules::InForce)?;
            match outline {
                Some(outline) => Replay::new(self, &seals, query).run(&answer, outline, start),
                None => first.choose(&answer),
            }
        };
        // Subqueries that differ only in literals share a fingerprint, and take its outlines in turn.
        let outlines = pin.subqueries.iter().rev().map(|subquery| (subquery.fingerprint.clone(), &subquery.outline));
        let (unused, chosen) = (RefCell::new(outlines.into_group_map()), RefCell::new(HashMap::default()));
        let subquery = |query: &Plan| {
            let next = || unused.borrow_mut().get_mut(&fingerprint(query))?.pop();
            chosen.borrow_mut().entry(query.key()).or_insert_with(|| choose(query, next())).clone()
        };
        let planned = self.finish(choose(&self.root, Some(&pin.query.outline))?, &subquery, Moment::Running)?;
        match planned.nodes().into_iter().find_map(|node| self.cx.forbidding(node)) {
            Some(rule) => Err(Problem::new(format!("its plan is forbidden by `{}`", rule.name))),
            None => Ok(planned),
        }
    }

    /// The declaration of a pin that keeps this plan.
    pub fn write_pin(&self, query_name: &str, planned: &Planned<'c>) -> Result<String, Problem> {
        let planned = self.prepare_again(planned, Moment::Running)?;
        let outline = |query, choice| Outliner::new(self.cx, query).write(choice);
        let mut text = format!("pin {} \"{}\" {{\n", pin_name(query_name), fingerprint(&self.root));
        text += &outline(&self.root, &planned.choice);
        for (query, choice) in &planned.subqueries {
            let _ = write!(text, "subquery \"{}\" {{\n{}}}\n", fingerprint(query), outline(query, choice));
        }
        format(&Source::new("the pin", &(text + "}")))
    }
}

/// A query's name as a name in the rule language.
fn pin_name(query_name: &str) -> String {
    let name = query_name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if name.starts_with(|first: char| !first.is_ascii_digit()) { name } else { format!("_{name}") }
}
