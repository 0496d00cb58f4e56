//! What rules run in: the rule set, one query's settings, and the facts worked out so far.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;
use smallvec::SmallVec;

use super::eval::{Evaluator, Frame, widen};
use super::measures::Measures;
use super::program::Term;
use super::{Hook, RuleSet};
use crate::catalog::Settings;
use crate::estimate::{Estimator, SparkStatistics};
use crate::plan::expr::Kind;
use crate::plan::properties::{Distribution, Partitioning};
use crate::plan::{Builder, Canonical, DataType, ExprId, Exprs, Name, Operator, Origin, PerPlan, Plan, Value};
use crate::proof::Proof;
use crate::source::Problem;

/// Calls and loop turns that one query's rules may take. It stops rules that would run for ever.
const FUEL: u64 = 100_000_000;

pub struct Context {
    pub rules: Arc<RuleSet>,
    pub settings: Settings,
    pub spark: SparkStatistics,
    pub estimator: Estimator,
    /// The whole query, once it is known.
    pub query: Option<Plan>,
    /// Digests by which plans with the same result are found.
    pub canonical: Canonical,
    /// The keys of the logical nodes that no rewrite may replace or look through.
    sealed: RefCell<HashSet<u64>>,
    /// The joins that `first` planned, by the key of the first leaf of each input.
    pub(super) first_joins: RefCell<foldhash::HashMap<u64, Vec<Plan>>>,
    /// The keys of the logical nodes whose joins have been enumerated.
    pub(crate) ordered: RefCell<HashSet<u64>>,
    /// The pairs of input sets that join enumeration has tried.
    pub(super) pairs_tried: Cell<usize>,
    /// The rewrite that made a node, by the node's key.
    pub(crate) rewritten: RefCell<foldhash::HashMap<u64, Name>>,
    /// While a pin is replayed: the keys of the leaves beneath each of its steps.
    pub(crate) pinned_joins: RefCell<Vec<HashSet<u64>>>,
    pub(super) fingerprint: OnceCell<String>,
    /// The canonical digests of the logical plans that occur more than once.
    pub(super) repeated: RefCell<HashSet<u64>>,
    pub(super) measures: Measures,
    pub(super) recall: super::eval::Recall,
    /// What each function of no arguments gave, if it was a number.
    pub(super) constants: Vec<Cell<Option<f64>>>,
    pub constraints: crate::estimate::constraints::Constraints,
    last_id: Cell<ExprId>,
    stable_ids: RefCell<foldhash::HashMap<u64, ExprId>>,
    partitionings: PerPlan<Partitioning>,
    orderings: PerPlan<Exprs>,
    fault: RefCell<Option<Problem>>,
    pub(super) fuel: Cell<u64>,
    pub(super) depth: Cell<u32>,
}

/// What an operator needs of one input.
#[derive(Debug, Clone)]
pub struct Requirement {
    pub distribution: Distribution,
    pub ordering: Exprs,
}

impl Context {
    pub fn new(rules: Arc<RuleSet>, settings: Settings) -> Self {
        Self {
            constants: vec![Cell::new(None); rules.functions.len()],
            rules,
            estimator: Estimator::new(&settings),
            spark: SparkStatistics::new(&settings),
            settings,
            query: None,
            canonical: Canonical::default(),
            sealed: RefCell::default(),
            first_joins: RefCell::default(),
            ordered: RefCell::default(),
            pairs_tried: Cell::new(0),
            rewritten: RefCell::default(),
            pinned_joins: RefCell::default(),
            fingerprint: OnceCell::new(),
            repeated: RefCell::default(),
            measures: Measures::default(),
            recall: Default::default(),
            constraints: Default::default(),
            last_id: Cell::new(0),
            stable_ids: RefCell::default(),
            partitionings: PerPlan::default(),
            orderings: PerPlan::default(),
            fault: RefCell::default(),
            fuel: Cell::new(FUEL),
            depth: Cell::new(0),
        }
    }

    /// The name of the rewrite that made a node, if one did.
    pub fn rewrite_behind(&self, node: &Plan) -> Option<Name> {
        self.rewritten.borrow().get(&node.key()).cloned()
    }

    /// Fails if a rule has gone wrong in a way that makes every result since then doubtful.
    pub fn check(&self) -> Result<(), Problem> {
        self.fault.borrow().clone().map_or(Ok(()), Err)
    }

    pub(crate) fn fail(&self, problem: impl FnOnce() -> Problem) {
        self.fault.borrow_mut().get_or_insert_with(problem);
    }

    /// Calls one of the functions by which the rules steer the engine. If they lack it, [`Context::check`] says so.
    pub fn call(&self, hook: Hook, arguments: impl IntoIterator<Item = Value>) -> Value {
        match self.rules.hook(hook) {
            Ok(function) => self.evaluate(&function.body, arguments, function.frame),
            Err(problem) => {
                self.fail(|| problem);
                Value::None
            }
        }
    }

    /// Calls a `def` by its name, if the rules declare it.
    pub fn call_def(&self, name: &str, arguments: impl IntoIterator<Item = Value>) -> Option<Value> {
        self.rules.function(name).map(|function| self.evaluate(&function.body, arguments, function.frame))
    }

    pub fn proof(&self, plan: &Plan) -> Arc<Proof> {
        self.estimator.prover.prove(plan)
    }

    /// Evaluates one of the clauses of a node's operator.
    pub(super) fn clause(&self, plan: &Plan, term: &Term) -> Value {
        let given = plan.fields().iter().cloned().chain([plan.clone().into()]);
        self.evaluate(term, given, self.rules.definition(plan).frame)
    }

    fn evaluate(&self, term: &Term, given: impl IntoIterator<Item = Value>, slots: usize) -> Value {
        let mut frame = Frame::new();
        given.into_iter().for_each(|value| frame.push(value));
        widen(&mut frame, slots);
        Evaluator::new(self).term(term, &mut frame).unwrap_or_else(|stop| {
            self.fail(|| stop.into());
            Value::None
        })
    }

    /// Keeps every rewrite from replacing or looking through the logical nodes with these keys.
    pub(crate) fn seal(&self, keys: impl IntoIterator<Item = u64>) {
        self.note(&self.sealed, keys);
    }

    /// Records the physical joins that `first` planned.
    pub(crate) fn note_first_joins<'p>(&self, joins: impl Iterator<Item = &'p Plan>) {
        let by_input =
            |join: &'p Plan| join.children().iter().map(move |input| (input.first_leaf().key(), join.clone()));
        let joins = joins.unique().flat_map(by_input).into_group_map().into_iter().collect();
        if self.first_joins.replace(joins) != *self.first_joins.borrow() {
            self.recall.forget();
        }
    }

    /// Records which parts of a plan occur in it more than once.
    pub(crate) fn note_repeats(&self, plan: &Plan) {
        self.note(&self.repeated, plan.walk().map(|node| self.canonical.of(node)).duplicates());
    }

    fn note(&self, set: &RefCell<HashSet<u64>>, members: impl IntoIterator<Item = u64>) {
        if members.into_iter().filter(|member| set.borrow_mut().insert(*member)).count() > 0 {
            self.recall.forget();
        }
    }

    pub fn has_seals(&self) -> bool {
        !self.sealed.borrow().is_empty()
    }

    pub fn is_sealed(&self, plan: &Plan) -> bool {
        self.sealed.borrow().contains(&plan.key())
    }

    /// One for each child.
    pub fn requirements(&self, plan: &Plan) -> SmallVec<[Requirement; 2]> {
        let definition = self.rules.definition(plan);
        let mut requirements = SmallVec::new();
        for (position, field) in plan.fields().iter().enumerate().filter(|(_, field)| field.inputs().next().is_some()) {
            let stated = |terms: &[(usize, Term)]| {
                terms.iter().rfind(|(input, _)| *input == position).map(|(_, term)| self.clause(plan, term))
            };
            let distribution = match stated(&definition.distributions) {
                Some(Value::Distribution(distribution)) => distribution,
                _ => Distribution::Unspecified,
            };
            let requirement = Requirement { distribution, ordering: exprs(stated(&definition.orderings)) };
            requirements.extend(std::iter::repeat_n(requirement, field.inputs().count()));
        }
        requirements
    }

    pub fn partitioning(&self, plan: &Plan) -> Partitioning {
        let Some(term) = &self.rules.definition(plan).partitioning else { return Partitioning::Unknown(0) };
        self.partitionings.of(plan, || match self.clause(plan, term) {
            Value::Partitioning(partitioning) => partitioning,
            _ => Partitioning::Unknown(0),
        })
    }

    /// The sort orders that hold within each partition.
    pub fn ordering(&self, plan: &Plan) -> Exprs {
        let Some(term) = &self.rules.definition(plan).ordering else { return Exprs::default() };
        self.orderings.of(plan, || exprs(Some(self.clause(plan, term))))
    }

    /// Whether a node's operator says `is` of this trait, and the condition, if any, holds.
    pub fn is_a(&self, plan: &Plan, name: &str) -> bool {
        let stated = self.rules.definition(plan).traits.iter().find(|(known, _)| known == name);
        stated.is_some_and(|(_, condition)| condition.as_ref().is_none_or(|term| self.clause(plan, term).is_true()))
    }

    /// Whether any of a node's inputs must be distributed or sorted.
    pub fn has_requirements(&self, plan: &Plan) -> bool {
        let definition = self.rules.definition(plan);
        !(definition.distributions.is_empty() && definition.orderings.is_empty())
    }

    /// Spark's `sameResult`, for logical or physical plans.
    pub fn same_result(&self, one: &Plan, other: &Plan) -> bool {
        one.output().len() == other.output().len() && self.canonical.of(one) == self.canonical.of(other)
    }

    /// A fresh id that is the same each time that it is asked for with this key, so that a rule's result is too.
    pub fn stable_id(&self, key: impl std::hash::Hash) -> ExprId {
        *self.stable_ids.borrow_mut().entry(crate::plan::digest(key)).or_insert_with(|| self.fresh_id())
    }

    /// Builds an operator that the engine needs. If the rules declare it otherwise, [`Context::check`] says so.
    pub fn build_or_fail<'a>(&self, name: &str, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Option<Plan> {
        self.build(name, fields).map_err(|problem| self.fail(|| problem)).ok()
    }

    /// A node's line in a printed plan. Without a `prints` clause, that is its name and the fields that have values.
    pub fn describe(&self, plan: &Plan) -> String {
        match &self.rules.definition(plan).prints {
            Some(term) => self.clause(plan, term).to_string(),
            None => {
                let name = plan.name().trim_end_matches("Exec");
                let shown = plan.fields().iter().filter(|field| !field.is_blank() && field.inputs().next().is_none());
                format!("{name} {}", shown.map(|field| self.show_argument(field)).join(", ")).trim_end().to_owned()
            }
        }
    }

    /// A whole argument of an operator as text. Spark gives a bare column its type there.
    pub fn show_argument(&self, value: &Value) -> String {
        let Some((column, Kind::Attribute { id, name })) = value.as_expr().map(|expr| (expr, expr.kind())) else {
            return self.show(value);
        };
        match column.data_type() {
            DataType::Struct(fields) => {
                let fields = fields.iter().map(|field| format!("{}: {}", field.name, field.data_type));
                format!("{name}#{id}: struct<{}>", self.abridged(fields, ", "))
            }
            data_type => format!("{name}#{id}: {data_type}"),
        }
    }

    /// A value as text. Like Spark, it cuts a long list short.
    pub fn show(&self, value: &Value) -> String {
        let call = |name, keys: &Exprs, count: &u32| {
            let arguments = keys.iter().map(ToString::to_string).chain([count.to_string()]).collect_vec();
            format!("{name}({})", self.abridged(arguments.into_iter(), ", "))
        };
        match value {
            Value::Exprs(_) | Value::List(_) => {
                format!("[{}]", self.abridged(value.items().map(|item| self.show(&item)), ", "))
            }
            Value::Partitioning(Partitioning::Hash(keys, count)) => call("hashpartitioning", keys, count),
            Value::Partitioning(Partitioning::Range(order, count)) => call("rangepartitioning", order, count),
            _ => value.to_string(),
        }
    }

    /// The items joined, up to `spark.sql.debug.maxToStringFields` of them.
    pub fn abridged(&self, mut items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
        let (count, most) = (items.len(), self.settings.number("spark.sql.debug.maxToStringFields") as usize);
        match count.checked_sub(most) {
            Some(hidden @ 1..) => items.take(most).chain([format!("... {hidden} more fields")]).join(separator),
            _ => items.join(separator),
        }
    }
}

fn exprs(value: Option<Value>) -> Exprs {
    if let Some(Value::Exprs(exprs)) = value { exprs } else { Exprs::default() }
}

impl Builder for Context {
    fn operator(&self, name: &str) -> Option<&Arc<Operator>> {
        self.rules.operator(name).map(|definition| &definition.operator)
    }

    /// Without an `output` clause, the output is the field of that name, or else the first input's.
    fn assemble(&self, operator: &Arc<Operator>, fields: Box<[Value]>, origin: Origin) -> Plan {
        let definition = &self.rules.operators[operator.index];
        let output = match (&definition.output, operator.position("output")) {
            (Some(term), _) => exprs(Some(self.evaluate(term, fields.iter().cloned(), definition.frame))),
            (None, Some(position)) => exprs(fields.get(position).cloned()),
            (None, None) => fields.iter().flat_map(Value::inputs).next().map(Plan::output).cloned().unwrap_or_default(),
        };
        Plan::new(operator.clone(), fields, output, origin)
    }

    fn fresh_id(&self) -> ExprId {
        self.reserve_id(self.last_id.get().saturating_add(1));
        self.last_id.get()
    }

    fn reserve_id(&self, id: ExprId) {
        self.last_id.set(self.last_id.get().max(id));
    }
}
