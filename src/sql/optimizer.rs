//! Runs the `optimizer` groups of the rule files over a logical plan.

use std::cell::{Cell, RefCell};

use foldhash::HashMap;

use super::resolve::{self, MAX_PARTS};
use crate::builtins::Context;
use crate::dsl::program::{ANY_EXPRESSION, Applied, OptimizerGroup};
use crate::dsl::{Ask, Firing, Rule, RuleSet};
use crate::plan::expr::Flags;
use crate::plan::functions::with_args;
use crate::plan::{Builder, Expr, Op, Plan, Value, field, op};
use crate::source::Problem;

/// Spark's `maxIterations`. Like Spark, a batch that has not settled by then leaves the plan as it stands.
const MAX_ROUNDS: usize = 100;
/// The rules that may fire for one query. It stops rules that make a plan grow for ever.
const MAX_FIRINGS: usize = 1_000_000;
/// The deepest that rules may nest what they build.
const MAX_DEPTH: usize = 3 * resolve::MAX_DEPTH;

/// One group's own rules, by the operator or the class that they start at, and what they have made of things so far.
#[derive(Default)]
struct Pass<'a> {
    on_plans: Vec<Vec<&'a Rule>>,
    on_expressions: HashMap<&'a str, Vec<&'a Rule>>,
    upward: bool,
    plans: RefCell<HashMap<u64, Plan>>,
    exprs: RefCell<HashMap<Expr, Expr>>,
}

pub struct Optimizer<'a> {
    cx: &'a Context,
    /// By the position of their groups.
    passes: Vec<Pass<'a>>,
    firings: Cell<usize>,
    depth: Cell<usize>,
    runaway: Cell<Option<&'a Rule>>,
    /// Whether writing out aliases has made an expression too large to go on with.
    overgrown: Cell<bool>,
    /// The batches that were still changing the plan when they were stopped.
    pub unsettled: RefCell<Vec<&'a str>>,
}

impl<'a> Pass<'a> {
    fn new(rules: &'a RuleSet, group: &OptimizerGroup) -> Self {
        let mut pass = Self { upward: group.upward, ..Self::default() };
        for rule in group.rules.iter().map(|position| &rules.rules[*position]).filter(|rule| !rule.retired) {
            let every_operator = || rules.operators.iter().map(|definition| &definition.operator.name).collect();
            for root in rules.roots(&rule.body.pattern).unwrap_or_else(every_operator) {
                let listed = match rules.operator(root).filter(|_| !rule.on_expressions) {
                    Some(definition) => {
                        pass.on_plans.resize(rules.operators.len(), Vec::new());
                        &mut pass.on_plans[definition.operator.index]
                    }
                    None => pass.on_expressions.entry(root).or_default(),
                };
                if !listed.last().is_some_and(|last| std::ptr::eq(*last, rule)) {
                    listed.push(rule);
                }
            }
        }
        pass
    }
}

impl<'a> Optimizer<'a> {
    pub fn new(cx: &'a Context) -> Self {
        let passes = cx.rules.optimizer.iter().map(|group| Pass::new(&cx.rules, group)).collect();
        Self {
            cx,
            passes,
            firings: Cell::new(0),
            depth: Cell::new(0),
            runaway: Cell::new(None),
            overgrown: Cell::new(false),
            unsettled: RefCell::default(),
        }
    }

    pub fn optimize(&self, plan: &Plan) -> Result<Plan, Problem> {
        let optimized = self.batches(plan);
        self.cx.check()?;
        match self.runaway.get() {
            Some(rule) => Err(Problem::at(&rule.span, "the optimizer's rules did not finish")
                .help("does this rule match its own result?")),
            None if self.overgrown.get() => Err(Problem::new(format!(
                "an expression has more than {MAX_PARTS} parts, with its aliases written out"
            ))),
            None => Ok(optimized),
        }
    }

    fn batches(&self, plan: &Plan) -> Plan {
        let will_be_joined = op::SubqueryRoot::of(plan).is_some_and(|root| root.joined);
        let groups = self.cx.rules.optimizer.iter().enumerate();
        let batches = groups.filter(|(_, group)| group.is_batch && !(group.late && will_be_joined));
        batches.fold(plan.clone(), |mut plan, (position, group)| {
            for _ in 0..MAX_ROUNDS {
                let next = self.round(position, &plan);
                if group.once || next == plan {
                    return next;
                }
                plan = next;
            }
            self.unsettled.borrow_mut().push(&group.name);
            plan
        })
    }

    /// One round of each group that this one applies, and then one pass of its own rules.
    fn round(&self, group: usize, plan: &Plan) -> Plan {
        let applied = self.cx.rules.optimizer[group].applies.iter().fold(plan.clone(), |plan, applied| match applied {
            Applied::Group(inner) => self.round(*inner, &plan),
            Applied::Subqueries => self.subqueries(&plan),
        });
        let pass = &self.passes[group];
        if pass.on_plans.is_empty() && pass.on_expressions.is_empty() { applied } else { self.plan(pass, &applied) }
    }

    /// Optimizes each subquery as a query of its own.
    fn subqueries(&self, plan: &Plan) -> Plan {
        if !plan.flags().contains(Flags::SUBQUERY) {
            return plan.clone();
        }
        let done = RefCell::new(HashMap::<Plan, Plan>::default());
        let mut optimized = |part: Expr| match part.as_subquery().filter(|subquery| subquery.plan.is(Op::SubqueryRoot))
        {
            Some(subquery) => {
                let known = done.borrow().get(&subquery.plan).cloned();
                let plan = known.unwrap_or_else(|| self.batches(&subquery.plan));
                done.borrow_mut().insert(subquery.plan.clone(), plan.clone());
                part.with_plan(plan)
            }
            None => part,
        };
        self.cx.transform_up(plan, &mut |node| match node.own_flags().contains(Flags::SUBQUERY) {
            true => self.cx.map_exprs(&node, |expr| expr.transform_up(&mut optimized)),
            false => node,
        })
    }

    /// Visits each node once. The first rule that changes it wins.
    fn plan(&self, pass: &Pass<'a>, plan: &Plan) -> Plan {
        if let Some(known) = pass.plans.borrow().get(&plan.key()) {
            return known.clone();
        }
        self.overgrown
            .set(self.overgrown.get() || plan.get(field::Condition).is_some_and(|test| test.size() > MAX_PARTS));
        if self.overgrown.get() {
            return plan.clone();
        }
        let inputs = |node: &Plan| self.deeper(|| self.cx.map_children(node, |input| self.plan(pass, input)));
        let result = if pass.upward { self.node(pass, inputs(plan)) } else { inputs(&self.node(pass, plan.clone())) };
        pass.plans.borrow_mut().insert(plan.key(), result.clone());
        result
    }

    fn node(&self, pass: &Pass<'a>, mut node: Plan) -> Plan {
        if !pass.on_expressions.is_empty() {
            node = self.cx.map_exprs(&node, |expr| self.expr(pass, expr));
        }
        let rules = pass.on_plans.get(node.operator().index).into_iter().flatten();
        self.first_change(rules, || node.clone().into()).and_then(|result| result.as_plan().cloned()).unwrap_or(node)
    }

    /// Rewrites the arguments, then the expression, and then whatever that became.
    fn expr(&self, pass: &Pass<'a>, expr: &Expr) -> Expr {
        let rules = |expr: &Expr| {
            [ANY_EXPRESSION, expr.class()].map(|class| pass.on_expressions.get(class)).into_iter().flatten().flatten()
        };
        if expr.is_attribute() && !pass.on_expressions.contains_key("Attribute") {
            return expr.clone();
        } else if let Some(known) = pass.exprs.borrow().get(expr) {
            return known.clone();
        }
        let args: Vec<Expr> = self.deeper(|| expr.args().iter().map(|arg| self.expr(pass, arg)).collect());
        let rebuilt = if args == expr.args() { expr.clone() } else { with_args(expr, args) };
        let result = match self.first_change(rules(&rebuilt), || rebuilt.clone().into()) {
            Some(Value::Expr(changed)) => self.deeper(|| self.expr(pass, &changed)),
            _ => rebuilt,
        };
        pass.exprs.borrow_mut().insert(expr.clone(), result.clone());
        result
    }

    fn first_change<'r>(
        &self,
        rules: impl Iterator<Item = &'r &'a Rule>,
        subject: impl FnOnce() -> Value,
    ) -> Option<Value>
    where
        'a: 'r,
    {
        let mut rules = rules.peekable();
        let subject = rules.peek().filter(|_| self.runaway.get().is_none()).map(|_| subject())?;
        let firings = rules.flat_map(|rule| self.cx.fire(rule, &subject, Ask::Valid, None));
        let Firing { rule, result, .. } = { firings }.find(|firing| firing.result != subject)?;
        self.firings.set(self.firings.get() + 1);
        if self.firings.get() > MAX_FIRINGS || self.depth.get() > MAX_DEPTH {
            self.runaway.set(Some(rule));
        }
        Some(result)
    }

    fn deeper<T>(&self, work: impl FnOnce() -> T) -> T {
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        result
    }
}
