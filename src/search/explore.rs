//! Runs the `rewrite` rules, which fill the memo with equivalent logical plans.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};

use super::improve;
use super::soundness::{conform, keeps_seals};
use crate::dsl::{Ask, Context, Rule, RuleKind};
use crate::memo::{ClassId, Memo};
use crate::plan::{Builder, Name, Plan, Value};
use crate::source::Problem;

/// How many times a rewrite's result may itself be rewritten.
const ROUNDS: usize = 4;
/// The logical nodes that rewrites may add: this many, and [`NODES_PER_ORIGINAL`] for each that the query has.
const NODE_BUDGET: usize = 500;
const NODES_PER_ORIGINAL: usize = 8;

pub struct Explorer<'s, 'c> {
    cx: &'c Context,
    memo: &'s RefCell<Memo<'c>>,
    /// For each rule and node that have met: the classes that its pattern looked into, and their sizes then.
    seen: HashMap<(&'c str, u64), Vec<(ClassId, usize)>>,
    /// Results by class and canonical form. Rewrites mint ids, so the memo would not know a result again.
    results: HashSet<(ClassId, u64)>,
    unlimited: &'s [Name],
    favoured: &'s [Name],
}

impl<'s, 'c> Explorer<'s, 'c> {
    pub fn new(cx: &'c Context, memo: &'s RefCell<Memo<'c>>) -> Self {
        Self { cx, memo, seen: HashMap::default(), results: HashSet::default(), unlimited: &[], favoured: &[] }
    }

    /// Lets the rewrites of these names fire wherever they are correct.
    pub fn without_limits_on(self, unlimited: &'s [Name]) -> Self {
        Self { unlimited, ..self }
    }

    /// The same, and those that say `prefer` are applied whether or not that holds.
    pub fn favouring(self, favoured: &'s [Name]) -> Self {
        Self { favoured, ..self.without_limits_on(favoured) }
    }

    pub fn explore(&mut self, root: &Plan) -> Result<(), Problem> {
        let class = self.memo.borrow_mut().insert(root);
        // Rewrites of the whole query look for copies of a plan, which are most alike before anything has changed them.
        rewrites(self.cx, root).filter(|_| !self.cx.is_sealed(root)).try_for_each(|rule| self.apply(rule, root))?;
        let forms = self.memo.borrow().members(class);
        let mut outdated = improve::improve(self.cx, &mut self.memo.borrow_mut(), &forms, self.favoured)?;
        // A pin may date from a time when the query could not be improved.
        outdated.retain(|_| self.unlimited.is_empty());
        self.memo.borrow_mut().outdated.extend(&outdated);
        let budget = self.memo.borrow().logical_nodes() + NODE_BUDGET + NODES_PER_ORIGINAL * root.walk().count();
        for _ in 0..ROUNDS {
            let (before, nodes) = (self.results.len(), self.memo.borrow().reachable(class));
            let is_open =
                |node: &&Plan| !(node.is("ReturnAnswer") || self.cx.is_sealed(node) || outdated.contains(&node.key()));
            for node in nodes.iter().filter(is_open) {
                for rule in rewrites(self.cx, node).filter(|rule| !rule.has_preference()) {
                    if self.memo.borrow().logical_nodes() < budget {
                        self.apply(rule, node)?;
                    }
                }
            }
            self.memo.borrow_mut().rebuild();
            if self.results.len() == before {
                break;
            }
        }
        Ok(())
    }

    fn apply(&mut self, rule: &'c Rule, node: &Plan) -> Result<(), Problem> {
        let memo = self.memo.borrow();
        let unchanged = |consulted: &Vec<(ClassId, usize)>| {
            consulted.iter().all(|(class, size)| memo.members(*class).len() == *size)
        };
        if self.seen.get(&(&rule.name, node.key())).is_some_and(unchanged) {
            return Ok(());
        }
        let consulted = RefCell::new(Vec::new());
        let alternatives = |plan: &Plan| {
            let Some(class) = memo.class_of(plan) else { return vec![plan.clone()] };
            let mut members = memo.members(class);
            consulted.borrow_mut().push((class, members.len()));
            members.retain(|member| !self.cx.is_sealed(member));
            members
        };
        let ask = Ask::Permitted.unless_favoured(rule, self.unlimited);
        let firings = self.cx.fire(rule, &node.clone().into(), ask, Some(&alternatives));
        self.seen.insert((&rule.name, node.key()), consulted.into_inner());
        drop(memo);
        let results = firings.iter().filter_map(|firing| firing.result.as_plan());
        for result in results.filter(|result| *result != node && keeps_seals(self.cx, node, result)) {
            let result = conform(self.cx, rule, node, result)?;
            let mut memo = self.memo.borrow_mut();
            if self.results.insert((memo.insert(node), self.cx.canonical.of(&result))) {
                credit(self.cx, rule, &result, |known| memo.class_of(known).is_some());
                memo.equate(node, &result);
                self.cx.estimator.adopt(&result, node);
            }
        }
        Ok(())
    }
}

pub fn rewrites<'c>(cx: &'c Context, node: &Plan) -> impl Iterator<Item = &'c Rule> {
    cx.rules.rules_for(node).filter(|rule| rule.kind == RuleKind::Rewrite && !rule.retired)
}

/// Records that a rule made those nodes of its result that were not known before.
pub fn credit(cx: &Context, rule: &Rule, result: &Plan, is_known: impl Fn(&Plan) -> bool) {
    let made = result.walk_until(&is_known).filter(|node| !is_known(node));
    cx.rewritten.borrow_mut().extend(made.map(|node| (node.key(), rule.name.clone())));
}

/// Applies the rewrites that say `force`, which replace what they match under either pick.
pub fn forced(cx: &Context, plan: &Plan) -> Result<Plan, Problem> {
    let subject = Value::Plan(plan.clone());
    let firings = rewrites(cx, plan)
        .filter(|rule| rule.can_force())
        .flat_map(|rule| cx.fire(rule, &subject, Ask::Preferred, None));
    let winner = firings.filter(|firing| firing.standing.force.is_some()).min_by_key(|firing| firing.standing.force);
    let Some((rule, result)) = winner.as_ref().and_then(|firing| Some((firing.rule, firing.result.as_plan()?))) else {
        return cx.try_map_children(plan, |child| forced(cx, child));
    };
    within_result(cx, plan, &conform(cx, rule, plan, result)?)
}

/// Goes on beneath the nodes that a forced rewrite made, and seals those, so that no other rewrite undoes it.
fn within_result(cx: &Context, original: &Plan, node: &Plan) -> Result<Plan, Problem> {
    if original.walk().skip(1).any(|kept| kept == node) && node.origin().rule.is_none() {
        return forced(cx, node);
    }
    let rebuilt = cx.try_map_children(node, |child| within_result(cx, original, child))?;
    cx.seal([rebuilt.key()]);
    Ok(rebuilt)
}
