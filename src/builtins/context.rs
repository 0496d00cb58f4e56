//! What rules run in: the rule set, one query's settings, and the facts worked out so far.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::dsl::{Ask, Attempt, Firing, Machine, Rule, RuleKind, RuleSet, Running, Stage};
use crate::facts::Facts;
use crate::plan::properties::Partitioning;
use crate::plan::{Builder, Canonical, ExprId, Exprs, Name, Operator, Origin, PerPlan, Plan, Value};
use crate::profile::Settings;
use crate::source::Problem;

pub struct Context {
    pub rules: Arc<RuleSet>,
    pub settings: Settings,
    pub facts: Facts,
    /// The whole query, once it is known.
    pub query: Option<Plan>,
    /// Digests by which plans with the same result are found.
    pub canonical: Canonical,
    pub(super) findings: Findings,
    pub(super) derived: Derived,
    machine: Machine,
    last_id: Cell<ExprId>,
    stable_ids: RefCell<HashMap<u64, ExprId>>,
}

/// What the search has found that rules or explanations ask about.
#[derive(Default)]
pub(super) struct Findings {
    /// The joins that `first` planned, by the key of the first leaf of each input.
    pub first_joins: RefCell<HashMap<u64, Vec<Plan>>>,
    /// The canonical digests of the logical plans that occur more than once.
    pub repeated: RefCell<HashSet<u64>>,
    /// The rewrite that made a node, by the node's key.
    rewritten: RefCell<HashMap<u64, Name>>,
}

/// What operators' clauses have said of each node.
#[derive(Default)]
pub(super) struct Derived {
    pub partitioning: PerPlan<Partitioning>,
    pub ordering: PerPlan<Exprs>,
    /// Its rows, width, tasks and cost, side by side since they are asked for together.
    pub measures: RefCell<HashMap<u64, [Option<f64>; 4]>>,
    pub fingerprint: OnceCell<String>,
}

/// What a rewrite can ask of the search that runs it.
pub trait Searching {
    /// The plans that are known to give the same rows as this one, itself among them, if there are others.
    fn equivalents(&self, plan: &Plan) -> Option<Vec<Plan>>;

    /// Up to `most` orders of the joins that start at `top`, best first.
    fn join_orders(&self, top: &Plan, most: usize) -> Vec<Plan>;
}

/// The language's host: a context, and the search if one is running the rule.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub cx: &'a Context,
    pub search: Option<&'a dyn Searching>,
}

impl Context {
    pub fn new(rules: Arc<RuleSet>, settings: Settings) -> Self {
        Self {
            machine: Machine::new(&rules),
            facts: Facts::new(&settings),
            rules,
            settings,
            query: None,
            canonical: Canonical::default(),
            findings: Findings::default(),
            derived: Derived::default(),
            last_id: Cell::new(0),
            stable_ids: RefCell::default(),
        }
    }

    /// Fails if a rule has gone wrong in a way that makes every result since then doubtful.
    pub fn check(&self) -> Result<(), Problem> {
        self.machine.check()
    }

    pub(crate) fn fail(&self, problem: impl FnOnce() -> Problem) {
        self.machine.fail(problem);
    }

    pub(super) fn run<T>(&self, work: impl FnOnce(Running) -> T) -> T {
        work(self.machine.running(&self.rules, &Scope { cx: self, search: None }))
    }

    /// No logical rewrite can see into a sealed plan, so none can take one apart.
    fn run_rule<T>(&self, rule: &Rule, search: Option<&dyn Searching>, work: impl FnOnce(Running) -> T) -> T {
        let scope = Scope { cx: self, search };
        let running = self.machine.running(&self.rules, &scope);
        let running = if search.is_some() { running.through_classes() } else { running };
        let is_logical_rewrite = rule.stage.is_some_and(|stage| stage != Stage::Tune);
        work(if is_logical_rewrite && self.facts.has_seals() { running.hiding_opaque() } else { running })
    }

    /// Every result of a rule for one plan or expression, in the order of its `for` steps.
    pub fn fire<'r>(
        &self,
        rule: &'r Rule,
        subject: &Value,
        ask: Ask,
        search: Option<&dyn Searching>,
    ) -> Vec<Firing<'r>> {
        self.run_rule(rule, search, |running| running.fire(rule, subject, ask))
    }

    /// Every way in which a rule's pattern matches, with what each guard then said, and why.
    pub fn attempts(&self, rule: &Rule, subject: &Value, search: Option<&dyn Searching>) -> Vec<Attempt> {
        self.run_rule(rule, search, |running| running.attempts(rule, subject))
    }

    /// The first `forbid` that matches a physical node.
    pub fn forbidding(&self, node: &Plan) -> Option<&Rule> {
        let mut forbids = self.rules.rules_for(node).filter(|rule| rule.kind == RuleKind::Forbid && !rule.retired);
        forbids.find(|rule| !self.fire(rule, &node.clone().into(), Ask::Valid, None).is_empty())
    }

    /// Calls a `pub def` by its name, if the rules declare it.
    pub fn call_def(&self, name: &str, arguments: impl IntoIterator<Item = Value>) -> Option<Value> {
        let (function, arguments) = (self.rules.function(name)?, arguments.into_iter().collect_vec());
        Some(self.run(|running| running.call(function, &arguments.iter().collect_vec())))
    }

    /// The name of the rewrite that made a node, if one did.
    pub fn rewrite_behind(&self, node: &Plan) -> Option<Name> {
        self.findings.rewritten.borrow().get(&node.key()).cloned()
    }

    pub(crate) fn credit<'p>(&self, rewrite: &Rule, made: impl IntoIterator<Item = &'p Plan>) {
        self.findings.rewritten.borrow_mut().extend(made.into_iter().map(|node| (node.key(), rewrite.name.clone())));
    }

    /// Keeps every rewrite from replacing or looking into these logical nodes.
    pub(crate) fn seal<'p>(&self, nodes: impl IntoIterator<Item = &'p Plan>) {
        self.forget_if_any(nodes.into_iter().map(|node| self.facts.seal(node)));
    }

    /// Records the physical joins that `first` planned.
    pub(crate) fn note_first_joins<'p>(&self, joins: impl Iterator<Item = &'p Plan>) {
        let by_input =
            |join: &'p Plan| join.children().iter().map(move |input| (input.first_leaf().key(), join.clone()));
        let joins = joins.unique().flat_map(by_input).into_group_map().into_iter().collect();
        let known = &self.findings.first_joins;
        self.forget_if_any([known.replace(joins) != *known.borrow()]);
    }

    /// Records which parts of a plan occur in it more than once.
    pub(crate) fn note_repeats(&self, plan: &Plan) {
        let repeats = plan.walk().map(|node| self.canonical.of(node)).duplicates();
        self.forget_if_any(repeats.map(|digest| self.findings.repeated.borrow_mut().insert(digest)));
    }

    fn forget_if_any(&self, changes: impl IntoIterator<Item = bool>) {
        if changes.into_iter().filter(|changed| *changed).count() > 0 {
            self.machine.forget();
        }
    }

    /// Spark's `sameResult`, for logical or physical plans.
    pub fn same_result(&self, one: &Plan, other: &Plan) -> bool {
        one.output().len() == other.output().len() && self.canonical.of(one) == self.canonical.of(other)
    }

    /// A fresh id that is the same each time that it is asked for with this key, so that a rule's result is too.
    pub fn stable_id(&self, key: impl std::hash::Hash) -> ExprId {
        *self.stable_ids.borrow_mut().entry(crate::plan::digest(key)).or_insert_with(|| self.fresh_id())
    }
}

impl Builder for Context {
    fn operator(&self, name: &str) -> Option<&Arc<Operator>> {
        self.rules.operator(name).map(|definition| &definition.operator)
    }

    fn assemble(&self, operator: &Arc<Operator>, fields: Box<[Value]>, origin: Origin) -> Plan {
        self.run(|running| running.assemble(operator, fields, origin))
    }

    fn fresh_id(&self) -> ExprId {
        self.reserve_id(self.last_id.get().saturating_add(1));
        self.last_id.get()
    }

    fn reserve_id(&self, id: ExprId) {
        self.last_id.set(self.last_id.get().max(id));
    }
}
