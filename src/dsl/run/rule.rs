//! Runs a rule: its pattern, its steps and its result.

use std::cell::RefCell;
use std::ops::ControlFlow::{self, Continue};

use itertools::Itertools;

use super::Running;
use super::code::{Code, Frame};
use super::compile::Compiler;
use super::evidence::{Attempt, Log, Verdict};
use crate::dsl::program::{Body, Pattern, Rule, Step};
use crate::dsl::syntax::{Direction, GuardKind};
use crate::plan::{Name, Value};

/// Which of a rule's results are wanted. Guards that cannot matter are not evaluated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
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
struct Progress {
    ask: Ask,
    standing: Standing,
    logged: bool,
}

impl Progress {
    fn new(ask: Ask) -> Self {
        Self { ask, standing: Standing { force: None, prefer: None, within_limits: true }, logged: false }
    }

    /// None if the guard stops the rule.
    fn after(mut self, guard: GuardKind, holds: bool) -> Option<Self> {
        let standing = &mut self.standing;
        let improve = |best: Option<u32>, rank: u32| Some(best.map_or(rank, |best| best.min(rank)));
        match (guard, holds) {
            (GuardKind::When, false) => return None,
            (GuardKind::Limit, false) => standing.within_limits = false,
            (GuardKind::Prefer(rank), true) => standing.prefer = improve(standing.prefer, rank),
            (GuardKind::Force(rank), true) => standing.force = improve(standing.force, rank),
            _ => {}
        }
        Some(self)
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

type Done<'n> = &'n mut dyn FnMut(&mut Frame, Standing) -> ControlFlow<()>;

/// The steps that a body has yet to take, and their code.
#[derive(Clone, Copy)]
struct Ahead<'a>(&'a [Step], &'a [Vec<Code>]);

impl Running<'_> {
    /// Lets nested patterns match every plan that the host knows to be equivalent.
    pub fn through_classes(self) -> Self {
        Self { sees_classes: true, ..self }
    }

    /// Keeps patterns from looking into the plans that the host calls opaque.
    pub fn hiding_opaque(self) -> Self {
        Self { hides_opaque: true, ..self }
    }

    /// Every result of a rule for one plan or expression, in the order of its `for` steps.
    pub fn fire<'r>(&self, rule: &'r Rule, subject: &Value, ask: Ask) -> Vec<Firing<'r>> {
        if let Some(observer) = self.rules.observer.as_ref().filter(|_| self.log.is_none()) {
            observer.observe(self.rules, rule, subject, &|| self.attempts(rule, subject));
        }
        let run = Running { firing: Some((rule, subject)), ..*self };
        let compile = || Compiler { program: self.rules, given: 0 }.steps(&rule.body, rule.result.as_ref());
        let code = self.rules.rule_code[rule.position].get_or_init(compile);
        let mut progress = Progress { logged: self.log.is_some(), ..Progress::new(ask) };
        progress.standing.prefer = (!rule.has_preference()).then_some(0);
        let mut firings = Vec::new();
        let mut done = |frame: &mut Frame, standing| {
            let result = code[rule.body.steps.len()].first();
            let result = result.map_or_else(|| Some(subject.clone()), |result| result.value(&run, frame));
            run.log(progress, |log| {
                log.finish(
                    result.clone().map(|result| (standing, result)),
                    run.machine.stop.take().map(|(span, _)| span),
                );
            });
            firings.extend(result.map(|result| Firing { rule, standing, result }));
            Continue(())
        };
        run.body(&rule.body, code, subject, progress, &mut done);
        firings
    }

    /// Every way in which a rule's pattern matches, with what each guard then said, and why.
    pub fn attempts(&self, rule: &Rule, subject: &Value) -> Vec<Attempt> {
        let log = RefCell::new(Log::default());
        Running { log: Some(&log), ..*self }.fire(rule, subject, Ask::Valid);
        log.into_inner().attempts
    }

    /// The fields that each case of a named pattern binds, for each way in which it matches.
    pub(super) fn cases_of(&self, named: usize, value: &Value) -> Vec<Box<[Value]>> {
        let (cases, compiler) = (&self.rules.patterns[named].cases, Compiler { program: self.rules, given: 0 });
        let compile = || cases.iter().map(|(body, _)| compiler.steps(body, None)).collect();
        let mut found = Vec::new();
        for ((body, slots), code) in cases.iter().zip(self.rules.pattern_code[named].get_or_init(compile)) {
            let mut done = |frame: &mut Frame, _| {
                found.push(slots.iter().map(|slot| frame.bound[*slot].clone()).collect());
                Continue(())
            };
            self.deeper(&body.pattern_span, || {
                self.body(body, code, value, Progress::new(Ask::Valid), &mut done);
                Some(())
            });
        }
        found
    }

    fn body(&self, body: &Body, code: &[Vec<Code>], subject: &Value, progress: Progress, done: Done) {
        Frame::with(&[], body.frame, |frame| {
            let mut matched = |frame: &mut Frame| self.steps(Ahead(&body.steps, code), frame, progress, done);
            _ = self.match_exactly(&body.pattern, subject, frame, &mut matched);
        });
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

    fn steps(&self, ahead: Ahead, frame: &mut Frame, progress: Progress, done: Done) -> ControlFlow<()> {
        let Ahead([step, steps @ ..], [code, codes @ ..]) = ahead else { return done(frame, progress.standing) };
        let rest = Ahead(steps, codes);
        match step {
            Step::Guard(kind, terms) => {
                let is_moot = matches!(
                    (kind, progress.ask),
                    (GuardKind::Limit, Ask::Preferred) | (GuardKind::Prefer(_), Ask::Permitted)
                );
                if is_moot {
                    return self.steps(rest, frame, progress, done);
                }
                let failed = code.iter().position(|test| !test.holds(self, frame));
                let verdict =
                    progress.logged.then(|| self.verdict(*kind, &terms[failed.unwrap_or(0)], failed.is_none(), frame));
                match progress.after(*kind, failed.is_none()) {
                    None => self.give_up(progress, verdict),
                    Some(next) if next.is_hopeful(steps) => {
                        self.noting(next, verdict, || self.steps(rest, frame, next, done))
                    }
                    Some(_) => Continue(()),
                }
            }
            Step::Let(pattern, term) => {
                let mut matched = false;
                if let Some(value) = code[0].value(self, frame) {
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
                let items = code[0].value(self, frame).unwrap_or_default();
                let items = match order.as_ref().filter(|_| items.count() > 1) {
                    Some((direction, _)) => self.ordered(pattern, &items, *direction, &code[1], frame),
                    None => items.items().collect(),
                };
                if items.is_empty() || self.spend(&term.span, items.len()).is_none() {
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

    /// A `for` step's items. Ties keep the list's order.
    fn ordered(
        &self,
        pattern: &Pattern,
        items: &Value,
        direction: Direction,
        key: &Code,
        frame: &mut Frame,
    ) -> Vec<Value> {
        let sign = if direction == Direction::Smallest { 1.0 } else { -1.0 };
        let keyed = items.items().filter_map(|item| {
            let key: f64 = self.matches(pattern, &item, frame).then(|| key.get(self, frame))??;
            Some((sign * key, item))
        });
        keyed.sorted_by(|(one, _), (other, _)| one.total_cmp(other)).map(|(_, item)| item).collect()
    }
}
