//! Runs checked rules. Each declaration's terms are compiled to closures when it is first used.
//!
//! | Module | Job |
//! |---|---|
//! | `code` | What a term is compiled to, and the frame that it runs in |
//! | `compile` | Terms to code |
//! | `call` | Calls of `def`s, and operators' clauses |
//! | `pattern`, `rule` | Matching, and a rule's steps |
//! | `evidence` | Why a rule did or did not fire |

mod call;
mod code;
mod compile;
mod evidence;
mod pattern;
mod rule;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use code::Code;
pub use evidence::{Attempt, Observer, Verdict};
use foldhash::{HashMap, HashSet};
pub use rule::{Ask, Firing, Standing};

use super::Host;
use super::program::{Program, Rule};
use crate::plan::Value;
use crate::source::{Problem, Span};

/// Calls and loop turns that one query's rules may take. It stops rules that would run for ever.
const FUEL: u64 = 100_000_000;
/// The deepest nesting of calls and named patterns.
const MAX_CALL_DEPTH: u32 = 20_000;
/// Calls that nest no deeper than this need not ask how much stack is left.
const SHALLOW: u32 = 6;
/// The bytes of stack that a function may need before its next call.
const STACK_PER_CALL: usize = 1 << 20;
/// The most items in a list, or bytes in a text, that a rule may make.
const MAX_LENGTH: usize = 1 << 22;

/// The code of a body's steps, each with its terms in order. A rule's result comes after them.
type Steps = Vec<Vec<Code>>;

/// A checked program, with the code of those declarations that have been used.
pub struct RuleSet {
    program: Program,
    function_code: Vec<OnceLock<Code>>,
    clause_code: Vec<OnceLock<Vec<Code>>>,
    pattern_code: Vec<OnceLock<Vec<Steps>>>,
    rule_code: Vec<OnceLock<Steps>>,
    /// For each of the vocabulary's hooks, its `def`, if there is one of the right types.
    hooks: Vec<Option<usize>>,
    pub observer: Option<Arc<dyn Observer>>,
}

impl RuleSet {
    pub(super) fn new(program: Program) -> Self {
        fn uncompiled<T, U>(declarations: &[T]) -> Vec<OnceLock<U>> {
            declarations.iter().map(|_| OnceLock::new()).collect()
        }
        Self {
            function_code: uncompiled(&program.functions),
            clause_code: uncompiled(&program.operators),
            pattern_code: uncompiled(&program.patterns),
            rule_code: uncompiled(&program.rules),
            hooks: program.vocabulary.hooks.values().map(|hook| program.hook(hook).ok()).collect(),
            observer: None,
            program,
        }
    }
}

impl std::ops::Deref for RuleSet {
    type Target = Program;

    fn deref(&self) -> &Program {
        &self.program
    }
}

impl std::fmt::Debug for RuleSet {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.sources.iter().map(|source| &source.name)).finish()
    }
}

/// A declaration's index, the key of a logical plan, and whether opaque plans were hidden.
type Question = (usize, u64, bool);

/// The fields of each way in which a named pattern matches.
type Matches = Rc<[Box<[Value]>]>;

/// What running one query's rules has used up, and what it has worked out.
pub struct Machine {
    fuel: Cell<u64>,
    depth: Cell<u32>,
    fault: RefCell<Option<Problem>>,
    /// Where and why a term last had no value.
    stop: RefCell<Option<(Span, Cause)>>,
    /// What each function of no arguments gave, if that was a number or a truth.
    constants: Vec<OnceCell<Value>>,
    /// The same for functions of one logical plan, since many rules ask the same questions.
    answers: RefCell<HashMap<Question, Value>>,
    /// Each with whether the pattern looked into the plan's inputs.
    matches: RefCell<HashMap<Question, (Matches, bool)>>,
    /// The named patterns that are being matched against equivalent plans.
    open: RefCell<HashSet<Question>>,
    /// Set whenever a pattern looks into an input, where a rewrite would try each equivalent plan.
    looked_inside: Cell<bool>,
}

impl Machine {
    pub fn new(rules: &RuleSet) -> Self {
        Self {
            fuel: Cell::new(FUEL),
            depth: Cell::new(0),
            fault: RefCell::default(),
            stop: RefCell::default(),
            constants: vec![OnceCell::new(); rules.functions.len()],
            answers: RefCell::default(),
            matches: RefCell::default(),
            open: RefCell::default(),
            looked_inside: Cell::new(false),
        }
    }

    pub fn running<'a>(&'a self, rules: &'a RuleSet, host: &'a dyn Host) -> Running<'a> {
        Running { rules, machine: self, host, firing: None, sees_classes: false, hides_opaque: false, log: None }
    }

    /// Fails if a rule has gone wrong in a way that makes every result since then doubtful.
    pub fn check(&self) -> Result<(), Problem> {
        self.fault.borrow().clone().map_or(Ok(()), Err)
    }

    pub fn fail(&self, problem: impl FnOnce() -> Problem) {
        self.fault.borrow_mut().get_or_insert_with(problem);
    }

    /// Call this when something changes that the host's functions report about a plan.
    pub fn forget(&self) {
        self.answers.take();
        self.matches.take();
    }
}

/// Why a term has no value. In a rule it means that the rule does not fire.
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

/// Rules as they run for a host.
#[derive(Clone, Copy)]
pub struct Running<'a> {
    rules: &'a RuleSet,
    machine: &'a Machine,
    host: &'a dyn Host,
    /// The rule that is firing, and its subject. Every node that is built has them as its origin.
    firing: Option<(&'a Rule, &'a Value)>,
    /// Whether nested patterns try every equivalent plan.
    sees_classes: bool,
    /// Whether patterns take an opaque plan for an operator that they do not know.
    hides_opaque: bool,
    log: Option<&'a RefCell<evidence::Log>>,
}

impl Running<'_> {
    #[cold]
    fn stop<T>(&self, span: &Span, cause: Cause) -> Option<T> {
        self.machine.stop.replace(Some((span.clone(), cause)));
        None
    }

    /// Counts some steps of work, or stops because there has been too much.
    #[inline(always)]
    fn spend(&self, span: &Span, steps: usize) -> Option<()> {
        let left = self.machine.fuel.get().checked_sub(steps as u64);
        self.machine.fuel.set(left.unwrap_or(0));
        left.map(drop).or_else(|| self.exhausted(span))
    }

    #[cold]
    fn exhausted(&self, span: &Span) -> Option<()> {
        self.machine.fail(|| Problem::at(span, Cause::Endless.to_string()).help("does this call itself without end?"));
        self.stop(span, Cause::Endless)
    }

    fn spend_on_length(&self, span: &Span, length: usize) -> Option<()> {
        self.spend(span, if length > MAX_LENGTH { usize::MAX } else { length / 8 })
    }

    /// Runs one more level of calls, if there is room for it.
    #[inline(always)]
    fn deeper<T>(&self, span: &Span, run: impl FnOnce() -> Option<T>) -> Option<T> {
        let depth = self.machine.depth.get();
        let has_stack = || depth < SHALLOW || stacker::remaining_stack().is_none_or(|left| left > STACK_PER_CALL);
        self.spend(span, if depth < MAX_CALL_DEPTH && has_stack() { 1 } else { usize::MAX })?;
        self.machine.depth.set(depth + 1);
        let result = run();
        self.machine.depth.set(depth);
        result
    }

    /// Only what is made of a logical plan is remembered, and nothing while evidence is taken.
    fn question(&self, declaration: usize, subject: &Value) -> Option<Question> {
        let plan = subject.as_plan().filter(|plan| plan.is_logical() && self.log.is_none())?;
        Some((declaration, plan.key(), self.hides_opaque))
    }
}
