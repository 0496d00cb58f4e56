//! Spark's `prepareForExecution`: what turns a chosen tree of operators into one that can run.
//!
//! Each file holds one of Spark's rules, and [`PASSES`] lists them in Spark's order. They find operators by their
//! traits and their `requires` and `delivers` clauses, so users' operators take part.

mod adaptive;
mod bucketed_scans;
mod cached_plans;
mod co_partition;
mod codegen;
mod combine_aggregates;
mod distribution;
mod dynamic_pruning;
mod group_limits;
mod limit_order;
mod local_sorts;
mod numbering;
mod redundant_projects;
mod redundant_sorts;
mod requirements;
mod reuse;
mod sort_aggregates;
mod subqueries;
mod transitions;

use std::cell::{Cell, RefCell};

use foldhash::HashMap;
pub use requirements::enforce;

use crate::builtins::Context;
use crate::plan::{Builder, Expr, Plan, Trait, op};
use crate::source::Problem;

/// Gives the unprepared physical plan of a logical subquery.
pub type PlanSubquery<'a> = &'a dyn Fn(&Plan) -> Result<Plan, Problem>;

/// Is shown the name of each pass, and the main query's plan after it.
pub type Observer<'a> = &'a dyn Fn(&'static str, &Plan);

/// Spark's `executedPlan` for a chosen physical plan.
pub fn prepare(cx: &Context, physical: &Plan, plan_subquery: PlanSubquery) -> Result<Plan, Problem> {
    Preparation::new(cx, plan_subquery).run(physical)
}

/// What the later passes make of one enforced node whose children are settled already.
pub fn settle(cx: &Context, node: Plan) -> Plan {
    PASSES.iter().fold(node, |node, pass| match pass.step {
        Step::Node(step) if pass.is_enabled(cx) => step(cx, &node).unwrap_or(node),
        _ => node,
    })
}

pub struct Pass {
    /// Spark's name for it.
    pub name: &'static str,
    /// The setting that switches it on, if one does.
    setting: Option<&'static str>,
    step: Step,
}

#[derive(Clone, Copy)]
enum Step {
    /// Replaces single nodes, from the bottom up.
    Node(fn(&Context, &Plan) -> Option<Plan>),
    Tree(fn(&Preparation, Scope, &Plan) -> Plan),
    /// Like `Tree`, but AQE leaves it until the query runs.
    Late(fn(&Preparation, Scope, &Plan) -> Plan),
}

#[rustfmt::skip]
pub const PASSES: &[Pass] = &[
    pass("PlanDynamicPruningFilters", Step::Tree(dynamic_pruning::plan)),
    pass("PlanSubqueries", Step::Tree(subqueries::plan)),
    pass("PlanCachedRelations", Step::Tree(cached_plans::plan)),
    pass("RemoveRedundantProjects", Step::Tree(redundant_projects::remove))
        .when("spark.sql.execution.removeRedundantProjects"),
    pass("EnsureRequirements", Step::Tree(requirements::ensure)),
    pass("InsertSortForLimitAndOffset", Step::Tree(limit_order::keep))
        .when("spark.sql.orderingAwareLimitOffset"),
    pass("PushDownLocalSort", Step::Tree(local_sorts::push_down))
        .when("spark.sql.execution.pushDownLocalSort"),
    pass("CombineAdjacentAggregation", Step::Node(combine_aggregates::combine))
        .when("spark.sql.execution.combineAdjacentAggregation"),
    pass("ReplaceHashWithSortAgg", Step::Node(sort_aggregates::replace_hash))
        .when("spark.sql.execution.replaceHashWithSortAgg"),
    pass("RemoveRedundantWindowGroupLimits", Step::Node(group_limits::remove_partial)),
    pass("DisableUnnecessaryBucketedScan", Step::Tree(bucketed_scans::disable_unneeded))
        .when("spark.sql.sources.bucketing.autoBucketedScan.enabled"),
    pass("RemoveRedundantSorts", Step::Node(redundant_sorts::remove))
        .when("spark.sql.execution.removeRedundantSorts"),
    pass("InsertTransitions", Step::Late(transitions::insert)),
    pass("CollapseCodegenStages", Step::Late(codegen::collapse))
        .when("spark.sql.codegen.wholeStage"),
    pass("NumberExchanges", Step::Tree(numbering::number)),
    pass("ReuseExchangeAndSubquery", Step::Late(reuse::reuse)),
];

const fn pass(name: &'static str, step: Step) -> Pass {
    Pass { name, setting: None, step }
}

impl Pass {
    const fn when(self, setting: &'static str) -> Self {
        Self { setting: Some(setting), ..self }
    }

    fn is_enabled(&self, cx: &Context) -> bool {
        self.setting.is_none_or(|setting| cx.settings.flag(setting))
    }
}

/// Which of a query's plans is being prepared, and how.
#[derive(Clone, Copy)]
struct Scope {
    purpose: Purpose,
    /// Whether to stop at AQE's initial plan.
    adaptive: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Main,
    Subquery,
    /// The plan that fills a cache.
    Cache,
}

/// The preparation of one query, with its subqueries.
pub struct Preparation<'a> {
    cx: &'a Context,
    plan_subquery: PlanSubquery<'a>,
    observer: Option<Observer<'a>>,
    as_run: bool,
    last_id: Cell<u32>,
    /// The prepared plan of each cached query.
    caches: RefCell<HashMap<Plan, Plan>>,
    /// The first subquery that had no plan.
    failure: RefCell<Option<Problem>>,
}

impl<'a> Preparation<'a> {
    pub fn new(cx: &'a Context, plan_subquery: PlanSubquery<'a>) -> Self {
        let (last_id, caches, failure) = Default::default();
        Self { cx, plan_subquery, observer: None, as_run: false, last_id, caches, failure }
    }

    /// Goes on past AQE's initial plan, to what it does while the query runs: it resolves pruning and reuses exchanges.
    pub fn as_run(self) -> Self {
        Self { as_run: true, ..self }
    }

    pub fn observed_by(self, observer: Observer<'a>) -> Self {
        Self { observer: Some(observer), ..self }
    }

    pub fn run(self, physical: &Plan) -> Result<Plan, Problem> {
        let adaptive = self.cx.settings.flag("spark.sql.adaptive.enabled");
        let prepared = self.query(Purpose::Main, adaptive, physical);
        self.cx.check()?;
        self.failure.into_inner().map_or(Ok(prepared), Err)
    }

    fn query(&self, purpose: Purpose, adaptive: bool, physical: &Plan) -> Plan {
        let (cx, adaptive) = (self.cx, adaptive && !self.as_run);
        if adaptive && cx.is_a(physical, Trait::OutsideAqe) && !physical.children().is_empty() {
            let inputs = cx.map_children(physical, |input| match adaptive::applies(cx, input) {
                true => self.query(purpose, true, input),
                false => input.clone(),
            });
            return self.passes(Scope { purpose, adaptive: false }, &inputs);
        }
        let adaptive = adaptive && (purpose == Purpose::Subquery || adaptive::applies(cx, physical));
        let prepared = self.passes(Scope { purpose, adaptive }, physical);
        if adaptive { over(cx, op::AdaptiveSparkPlan { child: &prepared }) } else { prepared }
    }

    fn passes(&self, scope: Scope, physical: &Plan) -> Plan {
        let (cx, mut plan) = (self.cx, physical.clone());
        for pass in PASSES.iter().filter(|pass| pass.is_enabled(cx)) {
            plan = match pass.step {
                Step::Node(step) => cx.transform_up(&plan, &mut |node| step(cx, &node).unwrap_or(node)),
                Step::Late(_) if scope.adaptive => continue,
                Step::Tree(step) | Step::Late(step) => step(self, scope, &plan),
            };
            if let (Some(observer), Purpose::Main) = (self.observer, scope.purpose) {
                observer(pass.name, &plan);
            }
        }
        plan
    }

    /// The unprepared physical plan of a logical one.
    fn planned(&self, logical: &Plan) -> Option<Plan> {
        let fail = |problem| self.failure.replace_with(|earlier| earlier.take().or(Some(problem)));
        (self.plan_subquery)(logical).map_err(fail).ok()
    }

    /// A number that no other exchange or subquery has.
    fn next_id(&self) -> f64 {
        self.last_id.set(self.last_id.get() + 1);
        self.last_id.get().into()
    }
}

/// A new node above the plan that it holds. If the rules lack its operator, [`Context::check`] says so.
fn over(cx: &Context, node: impl op::Fields) -> Plan {
    cx.build(node.clone()).unwrap_or_else(|problem| {
        cx.fail(|| problem);
        node.values().find_map(|value| value.as_plan().cloned()).expect("it holds a plan")
    })
}

/// A sort within each partition.
fn local_sort(cx: &Context, child: &Plan, order: &[Expr]) -> Plan {
    over(cx, op::SortExec { order, global: false, child })
}

fn as_local_sort(plan: &Plan) -> Option<op::SortExec<'_>> {
    op::SortExec::of(plan).filter(|sort| !sort.global)
}
