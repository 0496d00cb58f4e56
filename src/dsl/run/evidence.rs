//! Why a rule did or did not fire: each guard's verdict, and the values behind it.

use std::fmt::{self, Display};

use itertools::Itertools;

use super::code::Frame;
use super::compile::Compiler;
use super::{Running, Standing};
use crate::dsl::program::{Program, Rule, Term, TermKind};
use crate::dsl::syntax::{GuardKind, Infix};
use crate::plan::Value;
use crate::source::Span;

/// How far into users' functions the evidence for a verdict is followed.
const MAX_EVIDENCE_DEPTH: u32 = 4;

const FOR: &str = "for";

/// Is told of every use of a rule set's rules, on whichever thread.
pub trait Observer: fmt::Debug + Send + Sync {
    fn observe(&self, rules: &Program, rule: &Rule, subject: &Value, attempts: &dyn Fn() -> Vec<Attempt>);
}

/// One way through a rule, from a match of its pattern to a result or a refusal.
#[derive(Debug, Clone)]
pub struct Attempt {
    pub verdicts: Vec<Verdict>,
    pub outcome: Option<(Standing, Value)>,
}

#[derive(Debug, Clone)]
pub struct Verdict {
    /// A `let`, a `for` and an operator's `accepts` count as `when`.
    pub kind: GuardKind,
    pub span: Span,
    pub holds: bool,
    /// The terms that decided it, as written, and their values.
    pub values: Vec<(String, String)>,
}

impl Verdict {
    /// The item that a `for` step was on.
    pub fn item(&self) -> Option<&str> {
        self.values.iter().find(|(term, _)| term == FOR).map(|(_, item)| item.as_str())
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.span.one_line(), if self.holds { "holds" } else { "fails" })?;
        let values = self.values.iter().unique().map(|(term, value)| format!("{term} = {value}")).join(", ");
        if values.is_empty() { Ok(()) } else { write!(f, ": {values}") }
    }
}

#[derive(Default)]
pub(super) struct Log {
    pub trail: Vec<Verdict>,
    pub attempts: Vec<Attempt>,
    /// The last `accepts` that failed.
    pub refusal: Option<Verdict>,
}

impl Log {
    pub(super) fn abandon(&mut self) {
        self.attempts.push(Attempt { verdicts: self.trail.clone(), outcome: None });
    }

    /// If there is no result, `stop` is the term that had no value.
    pub(super) fn finish(&mut self, outcome: Option<(Standing, Value)>, stop: Option<Span>) {
        let explained = self.refusal.take();
        let refusal = stop.filter(|_| outcome.is_none()).map(|span| {
            let explained = explained.filter(|verdict| verdict.span == span);
            explained.unwrap_or(Verdict { kind: GuardKind::When, span, holds: false, values: Vec::new() })
        });
        self.attempts.push(Attempt { verdicts: self.trail.iter().cloned().chain(refusal).collect(), outcome });
    }
}

impl Running<'_> {
    pub(super) fn verdict(&self, kind: GuardKind, term: &Term, holds: bool, frame: &mut Frame) -> Verdict {
        let mut values = Vec::new();
        self.evidence(term, frame, 0, &mut values);
        Verdict { kind, span: term.span.clone(), holds, values }
    }

    /// A `let` or a `for` that had nothing to go on with.
    pub(super) fn unmatched(&self, term: &Term, frame: &mut Frame) -> Verdict {
        let mut values = Vec::new();
        self.quote(term, frame, &mut values);
        Verdict { kind: GuardKind::When, span: term.span.clone(), holds: false, values }
    }

    /// The item that a `for` is on.
    pub(super) fn taken(&self, items: &Term, item: &Value) -> Verdict {
        let values = vec![(FOR.to_owned(), self.show(item))];
        Verdict { kind: GuardKind::When, span: items.span.clone(), holds: true, values }
    }

    fn evidence(&self, term: &Term, frame: &mut Frame, depth: u32, values: &mut Vec<(String, String)>) {
        match &term.kind {
            TermKind::Not(operand) => self.evidence(operand, frame, depth, values),
            TermKind::Binary(infix @ (Infix::And | Infix::Or), left, right) => {
                // One operand settles it if it is false under `and` or true under `or`; otherwise both do.
                let settles = |term, frame: &mut Frame| {
                    self.evaluate(term, frame).is_some_and(|value| value.is_true()) == (*infix == Infix::Or)
                };
                let settled_by = [left, right].into_iter().find(|operand| settles(operand, frame));
                for operand in settled_by.map_or(vec![left, right], |operand| vec![operand]) {
                    self.evidence(operand, frame, depth, values);
                }
            }
            TermKind::Binary(_, left, right) => {
                [left, right].into_iter().for_each(|side| self.quote(side, frame, values))
            }
            TermKind::Matches(subject, _) => self.quote(subject, frame, values),
            TermKind::Call(function, arguments) if depth < MAX_EVIDENCE_DEPTH => {
                let function = &self.rules.functions[*function];
                let given: Option<Vec<Value>> =
                    arguments.iter().map(|argument| self.evaluate(argument, frame)).collect();
                if let Some(given) = given {
                    let within = |inner: &mut Frame| self.evidence(&function.body, inner, depth + 1, values);
                    Frame::with(&given.iter().collect_vec(), function.frame, within);
                }
            }
            TermKind::Match(subject, _) => self.quote(subject, frame, values),
            _ => self.quote(term, frame, values),
        }
    }

    fn evaluate(&self, term: &Term, frame: &mut Frame) -> Option<Value> {
        Compiler { program: self.rules, given: frame.given.len() }.value(term).value(self, frame)
    }

    /// A plan goes by its tables, and a fraction is rounded.
    fn show(&self, value: &Value) -> String {
        match value {
            Value::Plan(plan) => plan.sources(),
            Value::Number(number) if number.fract() != 0.0 && number.abs() > 0.01 => format!("{number:.2}"),
            Value::List(items) => format!("[{}]", items.iter().map(|item| self.show(item)).format(", ")),
            _ => self.host.show(value),
        }
    }

    fn quote(&self, term: &Term, frame: &mut Frame, values: &mut Vec<(String, String)>) {
        let written = term.span.one_line();
        let value = self.evaluate(term, frame).map(|value| self.show(&value));
        let telling = |value: &String| !matches!(term.kind, TermKind::Constant(_)) && *value != written;
        values.extend(value.filter(telling).map(|value| (written, value)));
    }
}
