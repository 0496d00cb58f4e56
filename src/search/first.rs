//! `--pick first`: Spark's way of choosing.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use super::{Choice, Chosen, no_plan};
use crate::builtins::Context;
use crate::dsl::{Ask, Rule, RuleKind, Standing};
use crate::memo::Candidate;
use crate::plan::file::MAX_DEPTH;
use crate::plan::{Builder, Plan, Value};
use crate::prepare;
use crate::source::Problem;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    InForce,
    /// As they were before users' files replaced or disabled any: these give Spark's own plan.
    BuiltIn,
}

impl Rules {
    pub fn sparks(cx: &Context) -> Self {
        if cx.rules.rules.iter().any(|rule| rule.built_in) { Self::BuiltIn } else { Self::InForce }
    }
}

/// Lower is better: forced, preferred or merely valid; then the strategy's place; then the rank.
pub type Precedence = (u8, usize, u32);

pub fn precedence(rule: &Rule, standing: Standing) -> Precedence {
    match (standing.force, standing.prefer) {
        (Some(rank), _) => (0, rule.group_rank, rank),
        (None, Some(rank)) => (1, rule.group_rank, rank),
        (None, None) => (2, rule.group_rank, 0),
    }
}

pub struct First<'c> {
    cx: &'c Context,
    rules: Rules,
    has_forbids: bool,
    depth: Cell<u32>,
    /// None while a plan's choice is being made.
    chosen: RefCell<HashMap<u64, Option<Chosen<'c>>>>,
}

impl<'c> First<'c> {
    pub fn new(cx: &'c Context, rules: Rules) -> Self {
        let has_forbids = rules == Rules::InForce && cx.rules.has_forbids();
        Self { cx, rules, has_forbids, depth: Cell::new(0), chosen: RefCell::default() }
    }

    pub fn choose(&self, plan: &Plan) -> Chosen<'c> {
        if let Some(known) = self.chosen.borrow().get(&plan.key()) {
            let circular = || Err(Problem::new(format!("no plan for {}: a rule leaves it to `later`", plan.name())));
            return known.clone().unwrap_or_else(circular);
        }
        self.chosen.borrow_mut().insert(plan.key(), None);
        let chosen = match self.depth.replace(self.depth.get() + 1) {
            ..MAX_DEPTH => self.decide(plan),
            _ => Err(Problem::new(format!("no plan for {}: the rules keep making new plans for `later`", plan.name()))),
        };
        self.depth.set(self.depth.get() - 1);
        self.chosen.borrow_mut().insert(plan.key(), Some(chosen.clone()));
        chosen
    }

    /// Takes the best candidate that can be completed. Nearly always that is the very best, so the rest wait.
    fn decide(&self, plan: &Plan) -> Chosen<'c> {
        let mut failure = None;
        for ask in [Ask::Preferred, Ask::Valid] {
            for candidate in self.candidates(plan, ask) {
                match self.complete(candidate) {
                    Ok(choice) => return Ok(choice),
                    Err(problem) => drop(failure.get_or_insert(problem)),
                }
                if ask == Ask::Preferred {
                    break;
                }
            }
        }
        Err(failure.unwrap_or_else(|| no_plan::unplanned(self.cx, plan)))
    }

    /// Best first. When only the preferred are asked for, rules that cannot win are not run.
    fn candidates(&self, plan: &Plan, ask: Ask) -> Vec<Rc<Candidate<'c>>> {
        let subject = Value::Plan(plan.clone());
        let mut found: Vec<(Precedence, Rc<Candidate>)> = Vec::new();
        let counts = |rule: &&Rule| if self.rules == Rules::BuiltIn { rule.built_in } else { !rule.retired };
        for rule in self.cx.rules.rules_for(plan).filter(|rule| rule.kind == RuleKind::Strategy).filter(counts) {
            let hope =
                Standing { force: rule.can_force().then_some(0), prefer: rule.best_preference(), within_limits: true };
            if ask == Ask::Preferred && found.iter().any(|(best, _)| *best <= precedence(rule, hope)) {
                continue;
            }
            for firing in self.cx.fire(rule, &subject, ask, None) {
                let eligible = hope.prefer.is_some() || firing.standing.force.is_some();
                if let (Value::Plan(fragment), true) = (firing.result, eligible) {
                    let candidate = Rc::new(Candidate::new(rule, firing.standing, plan, fragment));
                    found.push((precedence(rule, firing.standing), candidate));
                }
            }
        }
        found.sort_by_key(|(precedence, _)| *precedence);
        found.into_iter().map(|(_, candidate)| candidate).collect()
    }

    fn complete(&self, candidate: Rc<Candidate<'c>>) -> Chosen<'c> {
        no_plan::require_columns(candidate.rule, &candidate.logical, &candidate.fragment)?;
        let inputs = candidate.holes.iter().map(|hole| self.choose(hole)).collect::<Result<_, _>>()?;
        let choice = Choice::new(self.cx, candidate, inputs);
        if self.has_forbids {
            // A `forbid` may name an exchange or a sort, which only preparation adds.
            let enforced = self.cx.transform_up(&choice.physical, &mut |node| prepare::enforce(self.cx, node));
            if let Some(rule) = enforced.walk().find_map(|node| self.cx.forbidding(node)) {
                return Err(no_plan::forbidden(self.cx, &choice.candidate.logical, rule));
            }
        }
        Ok(choice.into())
    }
}
