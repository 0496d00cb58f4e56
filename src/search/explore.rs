//! Fills the memo with equivalent logical plans: the stages `once`, `normalize` and `explore`.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::join_order::JoinOrders;
use super::normalize::normalize;
use super::rewriting::{credit, rewrites_at};
use super::soundness::{conform, keeps_seals};
use crate::builtins::{Budget, Context, Searching};
use crate::dsl::{Ask, Attempt, Rule, Stage};
use crate::memo::{ClassId, Memo};
use crate::plan::{Name, Op, Plan};
use crate::source::Problem;

pub struct Explorer<'s, 'c> {
    cx: &'c Context,
    memo: &'s RefCell<Memo<'c>>,
    orders: &'s JoinOrders,
    /// For each rule and node that have met: the classes that its pattern looked into, and their sizes then.
    seen: HashMap<(usize, u64), Vec<(ClassId, usize)>>,
    /// Results by class and canonical form. Rewrites mint ids, so the memo would not know a result again.
    results: HashSet<(ClassId, u64)>,
    unlimited: &'s [Name],
    favoured: &'s [Name],
}

impl<'s, 'c> Explorer<'s, 'c> {
    pub fn new(cx: &'c Context, memo: &'s RefCell<Memo<'c>>, orders: &'s JoinOrders) -> Self {
        Self { cx, memo, orders, seen: HashMap::default(), results: HashSet::default(), unlimited: &[], favoured: &[] }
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
        rewrites_at(self.cx, Stage::Once, root)
            .filter(|_| !self.cx.facts.is_sealed(root))
            .try_for_each(|rule| self.apply(rule, root))?;
        let forms = self.memo.borrow()[class].members().cloned().collect_vec();
        let mut outdated = normalize(self.cx, &mut self.memo.borrow_mut(), &forms, self.favoured)?;
        // A pin may date from a time when the query could not be normalized.
        outdated.retain(|_| self.unlimited.is_empty());
        self.memo.borrow_mut().outdated.extend(&outdated);
        let rules = &self.cx.rules;
        let budget = self
            .memo
            .borrow()
            .logical_nodes()
            .saturating_add(rules.budget(Budget::AddedNodes))
            .saturating_add(rules.budget(Budget::AddedNodesPerOriginal).saturating_mul(root.walk().count()));
        for _ in 0..rules.budget(Budget::ExploringRounds) {
            let (before, nodes) = (self.results.len(), self.memo.borrow().reachable(class));
            let is_open = |node: &&Plan| {
                !(node.is(Op::ReturnAnswer) || self.cx.facts.is_sealed(node) || outdated.contains(&node.key()))
            };
            for node in nodes.iter().filter(is_open) {
                for rule in rewrites_at(self.cx, Stage::Explore, node) {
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

    /// What a rewrite makes of a node, with the evidence.
    pub fn attempts(&self, rule: &Rule, node: &Plan) -> Vec<Attempt> {
        self.cx.attempts(rule, &node.clone().into(), Some(&Sight { explorer: self, consulted: RefCell::default() }))
    }

    fn apply(&mut self, rule: &'c Rule, node: &Plan) -> Result<(), Problem> {
        let unchanged = |consulted: &Vec<(ClassId, usize)>| {
            consulted.iter().all(|(class, size)| self.memo.borrow()[*class].members().len() == *size)
        };
        if self.seen.get(&(rule.position, node.key())).is_some_and(unchanged) {
            return Ok(());
        }
        let sight = Sight { explorer: self, consulted: RefCell::default() };
        let firings = self.cx.fire(
            rule,
            &node.clone().into(),
            Ask::Permitted.unless_favoured(rule, self.unlimited),
            Some(&sight),
        );
        let consulted = sight.consulted.into_inner();
        self.seen.insert((rule.position, node.key()), consulted);
        let results = firings.iter().filter_map(|firing| firing.result.as_plan());
        for result in results.filter(|result| *result != node && keeps_seals(self.cx, node, result)) {
            let result = conform(self.cx, rule, node, result)?;
            let mut memo = self.memo.borrow_mut();
            if self.results.insert((memo.insert(node), self.cx.canonical.of(&result))) {
                credit(self.cx, rule, &result, |known| memo.class_of(known).is_some());
                memo.equate(node, &result);
            }
        }
        Ok(())
    }
}

/// The search as one firing of a rewrite sees it.
struct Sight<'s, 'c> {
    explorer: &'s Explorer<'s, 'c>,
    /// The classes that its pattern has looked into, and their sizes.
    consulted: RefCell<Vec<(ClassId, usize)>>,
}

impl Searching for Sight<'_, '_> {
    fn equivalents(&self, plan: &Plan) -> Option<Vec<Plan>> {
        let memo = self.explorer.memo.borrow();
        let class = memo.class_of(plan)?;
        self.consulted.borrow_mut().push((class, memo[class].members().len()));
        Some(memo[class].members().cloned().collect())
    }

    fn join_orders(&self, top: &Plan, most: usize) -> Vec<Plan> {
        self.explorer.orders.of(self.explorer.cx, top, most)
    }
}
