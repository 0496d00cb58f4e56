//! Runs a rule: its pattern, its steps and its result.

use std::cell::RefCell;
use std::ops::ControlFlow::{self, Continue};

use itertools::Itertools;

use super::evidence::{Attempt, Log, Verdict};
use super::{Alternatives, Evaluator, Frame, widen};
use crate::dsl::Context;
use crate::dsl::program::{Pattern, Rule, RuleKind, Step, Term};
use crate::dsl::syntax::{Direction, GuardKind};
use crate::plan::{Name, Origin, Plan, Value};

/// Which of a rule's results are wanted. Guards that cannot matter are not evaluated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ask {
    /// Forced or preferred: what `--pick first` chooses among.
    Preferred,
    /// Forced or within limits: what `--pick cheapest` chooses among.
    Permitted,
    /// All that are correct.
    Valid,
}

impl Ask {
    pub fn unless_favoured(self, rule: &Rule, favoured: &[Name]) -> Self {
        if favoured.contains(&rule.name) { Self::Valid } else { self }
    }
}

/// What a rule's guards say of one result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    /// The best rank at which it is forced.
    pub force: Option<u32>,
    /// The best rank at which it is preferred. A rule with no `prefer` has rank 0.
    pub prefer: Option<u32>,
    pub within_limits: bool,
}

#[derive(Debug, Clone)]
pub struct Firing<'r> {
    pub rule: &'r Rule,
    pub standing: Standing,
    /// A plan, or an expression. For a `forbid`, the node that it matched.
    pub result: Value,
}

#[derive(Clone, Copy)]
pub(super) struct Progress {
    ask: Ask,
    standing: Standing,
    logged: bool,
}

impl Progress {
    pub fn new(ask: Ask) -> Self {
        Self { ask, standing: Standing { force: None, prefer: None, within_limits: true }, logged: false }
    }

    /// Whether the result can still be wanted, with these steps to go.
    fn is_hopeful(&self, rest: &[Step]) -> bool {
        let ahead =
            |test: fn(&GuardKind) -> bool| rest.iter().any(|step| matches!(step, Step::Guard(kind, _) if test(kind)));
        let unforced = match self.ask {
            Ask::Preferred => self.standing.prefer.is_some() || ahead(|kind| matches!(kind, GuardKind::Prefer(_))),
            Ask::Permitted => self.standing.within_limits,
            Ask::Valid => true,
        };
        unforced || self.standing.force.is_some() || ahead(|kind| matches!(kind, GuardKind::Force(_)))
    }
}

type Done<'n> = &'n mut dyn FnMut(&mut [Value], Standing) -> ControlFlow<()>;

impl Context {
    /// Every result of a rule for one plan or expression, in the order of its `for` steps.
    pub fn fire<'r>(
        &'r self,
        rule: &'r Rule,
        subject: &Value,
        ask: Ask,
        alternatives: Option<Alternatives>,
    ) -> Vec<Firing<'r>> {
        if let Some(observer) = &self.rules.observer {
            observer.observe(self, rule, subject, &|| self.attempts(rule, subject, alternatives));
        }
        let results = Evaluator { alternatives, ..Evaluator::new(self) }.run(rule, subject, ask);
        results.into_iter().map(|(standing, result)| Firing { rule, standing, result }).collect()
    }

    /// Every way in which a rule's pattern matches, with what each guard then said, and why.
    pub fn attempts(&self, rule: &Rule, subject: &Value, alternatives: Option<Alternatives>) -> Vec<Attempt> {
        let log = RefCell::new(Log::default());
        Evaluator { alternatives, log: Some(&log), ..Evaluator::new(self) }.run(rule, subject, Ask::Valid);
        log.into_inner().attempts
    }

    /// The first `forbid` that matches a physical node.
    pub fn forbidding(&self, node: &Plan) -> Option<&Rule> {
        let mut forbids = self.rules.rules_for(node).filter(|rule| rule.kind == RuleKind::Forbid && !rule.retired);
        forbids.find(|rule| !self.fire(rule, &node.clone().into(), Ask::Valid, None).is_empty())
    }
}

impl<'a> Evaluator<'a> {
    fn run(mut self, rule: &'a Rule, subject: &Value, ask: Ask) -> Vec<(Standing, Value)> {
        self.origin = Origin { rule: Some(rule.name.clone()), link: subject.as_plan().cloned(), handle: None };
        let mut progress = Progress { logged: self.log.is_some(), ..Progress::new(ask) };
        progress.standing.prefer = (!rule.has_preference()).then_some(0);
        let mut results = Vec::new();
        let mut done = |frame: &mut [Value], standing| {
            let result = rule.result.as_ref().map_or_else(|| Ok(subject.clone()), |result| self.term(result, frame));
            self.log(progress, |log| log.finish(result.clone().map(|result| (standing, result))));
            results.extend(result.ok().map(|result| (standing, result)));
            Continue(())
        };
        let mut frame = Frame::new();
        widen(&mut frame, rule.body.frame);
        let mut matched = |frame: &mut [Value]| self.steps(&rule.body.steps, frame, progress, &mut done);
        let _ = self.match_exactly(&rule.body.pattern, subject, &mut frame, &mut matched);
        results
    }

    fn log(&self, progress: Progress, write: impl FnOnce(&mut Log)) {
        if let Some(log) = self.log.filter(|_| progress.logged) {
            write(&mut log.borrow_mut());
        }
    }

    /// Runs `next` with a verdict on the log's trail.
    fn noting(
        &self,
        progress: Progress,
        verdict: Option<Verdict>,
        next: impl FnOnce() -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Some(verdict) = verdict else { return next() };
        self.log(progress, |log| log.trail.push(verdict));
        let flow = next();
        self.log(progress, |log| drop(log.trail.pop()));
        flow
    }

    fn give_up(&self, progress: Progress, verdict: Option<Verdict>) -> ControlFlow<()> {
        self.noting(progress, verdict, || {
            self.log(progress, Log::abandon);
            Continue(())
        })
    }

    pub(super) fn steps(
        &self,
        steps: &'a [Step],
        frame: &mut [Value],
        progress: Progress,
        done: Done,
    ) -> ControlFlow<()> {
        let Some((step, rest)) = steps.split_first() else { return done(frame, progress.standing) };
        match step {
            Step::Guard(kind, terms) => self.guard(*kind, terms, rest, frame, progress, done),
            Step::Let(pattern, term) => {
                let mut matched = false;
                if let Ok(value) = self.term(term, frame) {
                    self.match_any(pattern, &value, frame, &mut |frame| {
                        matched = true;
                        self.steps(rest, frame, progress, done)
                    })?;
                }
                if matched {
                    Continue(())
                } else {
                    self.give_up(progress, progress.logged.then(|| self.unmatched(term, frame)))
                }
            }
            Step::For { pattern, items: term, order } => {
                let items = self.ordered(pattern, term, order, frame);
                if items.is_empty() || !self.spend(&term.span, items.len() as u64) {
                    return self.give_up(progress, progress.logged.then(|| self.unmatched(term, frame)));
                }
                items.iter().try_for_each(|item| {
                    self.noting(progress, progress.logged.then(|| self.taken(term, item)), || {
                        self.match_any(pattern, item, frame, &mut |frame| self.steps(rest, frame, progress, done))
                    })
                })
            }
        }
    }

    fn guard(
        &self,
        kind: GuardKind,
        terms: &'a [Term],
        rest: &'a [Step],
        frame: &mut [Value],
        mut progress: Progress,
        done: Done,
    ) -> ControlFlow<()> {
        if matches!((kind, progress.ask), (GuardKind::Limit, Ask::Preferred) | (GuardKind::Prefer(_), Ask::Permitted)) {
            return self.steps(rest, frame, progress, done);
        }
        let failed = terms.iter().find(|term| !self.holds(term, frame).unwrap_or(false));
        let verdict = progress.logged.then(|| self.verdict(kind, failed.unwrap_or(&terms[0]), failed.is_none(), frame));
        let standing = &mut progress.standing;
        let improve = |best: Option<u32>, rank: u32| Some(best.map_or(rank, |best| best.min(rank)));
        match (kind, failed) {
            (GuardKind::When, Some(_)) => return self.give_up(progress, verdict),
            (GuardKind::Limit, Some(_)) => standing.within_limits = false,
            (GuardKind::Prefer(rank), None) => standing.prefer = improve(standing.prefer, rank),
            (GuardKind::Force(rank), None) => standing.force = improve(standing.force, rank),
            _ => {}
        }
        if !progress.is_hopeful(rest) {
            return Continue(());
        }
        self.noting(progress, verdict, || self.steps(rest, frame, progress, done))
    }

    /// A `for` step's items. Ties keep the list's order.
    fn ordered(
        &self,
        pattern: &'a Pattern,
        items: &'a Term,
        order: &'a Option<(Direction, Term)>,
        frame: &mut [Value],
    ) -> Vec<Value> {
        let items = self.term(items, frame).unwrap_or_default();
        let Some((direction, key)) = order.as_ref().filter(|_| items.count() > 1) else {
            return items.items().collect();
        };
        let sign = if *direction == Direction::Smallest { 1.0 } else { -1.0 };
        let keyed = items.items().filter_map(|item| {
            let key = self.matches_once(pattern, &item, frame).then(|| self.term(key, frame).ok()?.as_number())??;
            Some((sign * key, item))
        });
        keyed.sorted_by(|(one, _), (other, _)| one.total_cmp(other)).map(|(_, item)| item).collect()
    }
}
