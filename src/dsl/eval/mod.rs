//! Runs checked rules.

mod comprehension;
mod evidence;
mod infix;
mod pattern;
mod recall;
mod rule;
mod term;

use std::cell::RefCell;

pub use evidence::{Attempt, Observer, Verdict};
pub use recall::Recall;
pub use rule::{Ask, Firing, Standing};
use smallvec::SmallVec;

use super::Context;
use super::program::Term;
use crate::plan::{Origin, Plan, Value};
use crate::source::Problem;

/// The deepest nesting of calls and named patterns.
const MAX_CALL_DEPTH: u32 = 20_000;
/// The bytes of stack that a function may need before its next call.
const STACK_PER_CALL: usize = 1 << 20;
/// The most items in a list, or bytes in a text, that a rule may make.
const MAX_LENGTH: usize = 1 << 22;

/// The logical plans known to be equivalent to one, itself included. Nested patterns try each.
pub type Alternatives<'a> = &'a dyn Fn(&Plan) -> Vec<Plan>;

pub(super) type Frame = SmallVec<[Value; 24]>;

/// Adds empty slots, up to `slots` in all. `resize` would clone a value into each.
pub(super) fn widen(frame: &mut Frame, slots: usize) {
    while frame.len() < slots {
        frame.push(Value::None);
    }
}

/// Why a term has no value. In a rule it means that the rule does not fire.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stop<'a> {
    term: &'a Term,
    cause: Cause,
}

#[derive(Debug, Clone, Copy, strum::Display)]
enum Cause {
    #[strum(to_string = "the arguments' types do not fit")]
    Misfit,
    #[strum(to_string = "no pattern here matches the value")]
    Unmatched,
    #[strum(to_string = "this function cannot take these values")]
    OutOfDomain,
    #[strum(to_string = "the operator does not accept this")]
    Refused,
    #[strum(to_string = "the rules did not finish")]
    Endless,
}

impl From<Stop<'_>> for Problem {
    fn from(stop: Stop) -> Problem {
        Problem::at(&stop.term.span, stop.cause.to_string())
    }
}

type Evaluated<'a, T = Value> = Result<T, Stop<'a>>;

pub(super) struct Evaluator<'a> {
    cx: &'a Context,
    alternatives: Option<Alternatives<'a>>,
    /// Given to every node that is built.
    origin: Origin,
    log: Option<&'a RefCell<evidence::Log>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self { cx, alternatives: None, origin: Origin::default(), log: None }
    }

    /// Counts one step of work, or says that there has been too much.
    fn spend(&self, span: &crate::source::Span, steps: u64) -> bool {
        let left = self.cx.fuel.get().checked_sub(steps).filter(|_| self.can_go_deeper());
        self.cx.fuel.set(left.unwrap_or(0));
        if left.is_none() {
            self.cx.fail(|| Problem::at(span, Cause::Endless.to_string()).help("does this call itself without end?"));
        }
        left.is_some()
    }

    fn can_go_deeper(&self) -> bool {
        self.cx.depth.get() < MAX_CALL_DEPTH && stacker::remaining_stack().is_none_or(|left| left > STACK_PER_CALL)
    }

    fn deeper<T>(&self, run: impl FnOnce() -> T) -> T {
        self.cx.depth.set(self.cx.depth.get() + 1);
        let result = run();
        self.cx.depth.set(self.cx.depth.get() - 1);
        result
    }
}
