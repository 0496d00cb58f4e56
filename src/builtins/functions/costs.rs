//! What cost formulas and safety guards ask about a plan.

use itertools::Itertools;

use super::functions;
use crate::builtins::Context;
use crate::builtins::context::Scope;
use crate::plan::expr::{Flags, Kind, Role, Subquery};
use crate::plan::properties::{Distribution, Partitioning};
use crate::plan::{Builder, Expr, Origin, Plan, field, op};

/// The functions that take next to no time, though they can raise an error.
const QUICK: &str = "Abs Add Average BRound Cast Ceil CheckOverflow DateAdd DateSub Divide ElementAt Exp Floor \
    GetArrayItem IntegralDivide Log MakeDecimal Multiply Pmod Pow Remainder Round Sqrt Subtract Sum UnaryMinus \
    UnixDate UnixMillis";

functions!(
    /// The rows that a logical or physical plan is expected to put out.
    fn rows(cx: &Context, plan: &Plan) -> f64 {
        cx.rows(plan)
    }

    /// The bytes of an average row that a plan puts out.
    fn width(cx: &Context, plan: &Plan) -> f64 {
        cx.width(plan)
    }

    /// The bytes that a plan is expected to put out.
    fn bytes(cx: &Context, plan: &Plan) -> f64 {
        cx.bytes(plan)
    }

    /// The tasks that run a physical node.
    fn tasks(cx: &Context, plan: &Plan) -> f64 {
        cx.tasks(plan)
    }

    /// The logical plan that a physical node was made for.
    fn logical_of(plan: &Plan) -> Option<Plan> {
        plan.origin().link.clone()
    }

    /// The rows of the table that a scan reads.
    fn table_rows(cx: &Context, scan: &Plan) -> f64 {
        table_of(scan).map_or(1.0, |table| cx.rows(table))
    }

    /// The fraction of its table that a scan reads after dynamic partition pruning.
    fn pruned_share(cx: &Context, scan: &Plan) -> f64 {
        let Some((logical, table)) = scan.origin().link.as_ref().zip(table_of(scan)) else { return 1.0 };
        let is_kept = |id| scan.subqueries().iter().any(|subquery| subquery.id == id);
        let kept = logical.pruning_filters().filter(|(_, subquery)| is_kept(subquery.id));
        kept.map(|(filter, _)| cx.facts.estimator().selectivity(table, filter)).product()
    }

    /// The fraction of its table that a scan reads, when its filters let it skip folders and row groups.
    fn unskipped_share(cx: &Context, scan: &Plan) -> f64 {
        let Some(table) = table_of(scan) else { return 1.0 };
        let filters = scan.get(field::PartitionFilters).iter().chain(scan.get(field::DataFilters));
        let with_constants = filters.filter_map(|filter| {
            let (column, _, constant) = filter.as_comparison()?;
            let position = table.output().iter().position(|own| own.id() == column.id())?;
            let spread = table.relation()?.columns.get(position)?.gathered?.spread?;
            constant.as_literal().map(|_| ((column.id(), spread.to_bits()), filter.clone()))
        });
        let shares = with_constants.into_group_map().into_iter().filter_map(|((_, spread), filters)| {
            Some(cx.facts.estimator().selectivity(table, &Expr::all(filters)?) + f64::from_bits(spread))
        });
        shares.fold(1.0, f64::min)
    }

    /// The column of each comparison with a literal in some conditions.
    fn compared_columns(conditions: &[Expr]) -> Vec<Expr> {
        let comparisons = conditions.iter().flat_map(Expr::walk).filter_map(Expr::as_comparison);
        let simple =
            comparisons.filter(|(column, _, constant)| column.is_attribute() && constant.as_literal().is_some());
        simple.map(|(column, ..)| column.clone()).collect()
    }

    /// The scans in `plan` that wait to be pruned by the keys of `other`.
    fn pruned_by(plan: &Plan, other: &Plan) -> Vec<Plan> {
        let waits = |subquery: &&Subquery| match &subquery.role {
            Role::Pruning { build_keys, .. } => {
                subquery.plan.is_logical() && build_keys.iter().all(|key| key.reads_only(other.columns()))
            }
            _ => false,
        };
        let nodes = plan.walk_until(|node| !node.flags().contains(Flags::SUBQUERY));
        nodes.filter(|node| node.subqueries().iter().any(waits)).cloned().collect()
    }

    /// Whether rows are spread by ranges of a sort order.
    fn is_by_range(partitioning: &Partitioning) -> bool {
        matches!(partitioning, Partitioning::Range(..))
    }

    /// The arguments of a logical aggregate's `DISTINCT` calls.
    fn distinct_values(aggregate: &Plan) -> Vec<Expr> {
        let parts = aggregate.get(field::Results).iter().flat_map(Expr::walk);
        let calls = parts.filter(|part| matches!(part.kind(), Kind::Aggregate { distinct: true, .. }));
        calls.flat_map(|call| call.args().first()).flat_map(Expr::args).unique().cloned().collect()
    }

    /// Whether a plan is logical, and not physical.
    fn is_logical(plan: &Plan) -> bool {
        plan.is_logical()
    }

    /// A node with a shuffle into `count` partitions beneath each input that it needs clustered or ordered.
    fn shuffling_into(cx: &Context, node: &Plan, count: f64) -> Plan {
        let shuffled = node.children().iter().zip(cx.requirements(node)).map(|(input, needs)| {
            let partitioning = match needs.distribution {
                Distribution::Clustered(_) | Distribution::Ordered(_) if count < 2.0 && node.child().is_some() => {
                    Partitioning::Single
                }
                Distribution::Clustered(keys) => Partitioning::Hash(keys, count as u32),
                Distribution::Ordered(order) => Partitioning::Range(order, count as u32),
                _ => return input.clone(),
            };
            let exchange = cx
                .build(op::Exchange { partitioning: &partitioning, child: input })
                .map_err(|problem| cx.fail(|| problem));
            // Preparation leaves alone the partition count of a shuffle that a rule made.
            let origin = Origin { rule: node.origin().rule.clone(), ..Origin::default() };
            exchange.map_or_else(|()| input.clone(), |exchange| exchange.with_origin(origin))
        });
        cx.with_children(node, &shuffled.collect_vec())
    }

    /// The function calls in some expressions, but for the connectives and null tests, which cost next to nothing.
    fn operations(expressions: &[Expr]) -> f64 {
        let calls = expressions.iter().flat_map(Expr::walk).filter(|part| matches!(part.kind(), Kind::Call(_)));
        calls.filter(|call| !matches!(call.class(), "And" | "Or" | "Not" | "IsNull" | "IsNotNull")).count() as f64
    }

    /// The calls in some expressions that may take long: all but arithmetic, and those that can never raise an error.
    fn costly_calls(expressions: &[Expr]) -> f64 {
        let parts = expressions.iter().filter(|expr| expr.has(Flags::MAY_THROW)).flat_map(Expr::walk);
        let risky = parts.filter_map(Expr::function).filter(|function| function.flags.contains(Flags::MAY_THROW));
        risky.filter(|function| !QUICK.split_whitespace().any(|quick| function.name == quick)).count() as f64
    }

    /// The physical joins of `first`'s plan that have an input which starts with the same table as `plan`.
    fn first_joins_of(cx: &Context, plan: &Plan) -> Vec<Plan> {
        cx.findings.first_joins.borrow().get(&plan.first_leaf().key()).cloned().unwrap_or_default()
    }

    /// Whether all of a node's own expressions are deterministic.
    fn is_repeatable(node: &Plan) -> bool {
        !node.own_flags().contains(Flags::NONDETERMINISTIC)
    }

    /// Whether a node calls an aggregate or window function whose result depends on the order of its rows.
    fn is_order_sensitive(node: &Plan) -> bool {
        node.own_flags().contains(Flags::ORDER_SENSITIVE)
    }

    /// Up to `most` orders of the joins that start at `top`, best first; none inside joins that are ordered already.
    fn join_orders(scope: Scope, top: &Plan, most: f64) -> Vec<Plan> {
        scope.search.map(|search| search.join_orders(top, most as usize)).unwrap_or_default()
    }
);

fn table_of(scan: &Plan) -> Option<&Plan> {
    scan.origin().link.as_ref()?.walk().last()
}
