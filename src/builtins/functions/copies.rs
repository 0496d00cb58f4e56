//! Functions that find and replace parts of expressions and plans.

use foldhash::HashMap;
use itertools::Itertools;

use super::functions;
use crate::builtins::Context;
use crate::plan::expr::{Flags, Kind, Role, Subquery};
use crate::plan::functions::{Constant, call};
use crate::plan::{Builder, DataType, Expr, Op, PerPlan, Plan, Trait, digest, field};

functions!(
    /// The same operation on other arguments of the same types.
    fn with_arguments(expr: &Expr, arguments: &[Expr]) -> Expr {
        crate::plan::functions::with_args(expr, arguments.to_vec())
    }

    /// The digits of a decimal as a `bigint`. Those of a literal are worked out at once.
    fn digits_of(decimal: &Expr) -> Option<Expr> {
        let DataType::Decimal(_, scale) = *decimal.data_type() else { return None };
        match Constant::of(decimal) {
            Some(Constant::Exact(number)) => {
                Constant::Exact(number.with_scale(scale.into()).into_bigint_and_scale().0.into())
                    .literal(&DataType::Long)
            }
            Some(null) => null.literal(&DataType::Long),
            None => call("UnscaledValue", vec![decimal.clone()]),
        }
    }

    /// The sets of aggregates in a plan and its scalar subqueries that have the same operators over the same tables,
    /// projections and filters aside. None lies within another.
    fn similar_aggregates(plan: &Plan) -> Vec<Vec<Plan>> {
        let outlines = PerPlan::default();
        let outline = |plan: &Plan| outline(&outlines, plan);
        let counts = aggregates(plan, &|_| false).into_iter().map(outline).counts();
        let is_repeated = |node: &Plan| node.is(Op::Aggregate) && counts[&outline(node)] > 1;
        let mut sets: indexmap::IndexMap<u64, Vec<Plan>> = indexmap::IndexMap::new();
        for node in aggregates(plan, &is_repeated).into_iter().filter(|node| is_repeated(node)).unique() {
            sets.entry(outline(node)).or_default().push(node.clone());
        }
        sets.into_values().filter(|set| set.len() > 1).collect()
    }

    /// A plan with each of `parts` replaced by the equivalent plan at its place in `replacements`, in scalar
    /// subqueries too. There is none if that would change a node which must be planned as Spark plans it.
    fn with_parts(cx: &Context, plan: &Plan, parts: Vec<&Plan>, replacements: Vec<&Plan>) -> Option<Plan> {
        replace(cx, plan, &parts.into_iter().zip(replacements).collect())
    }
);

fn scalar(expr: &Expr) -> Option<&Subquery> {
    expr.as_subquery().filter(|subquery| subquery.role == Role::Scalar)
}

/// The aggregates in a plan and its scalar subqueries, but none beneath a node that is `last` or shared already.
pub(super) fn aggregates<'p>(plan: &'p Plan, last: &dyn Fn(&Plan) -> bool) -> Vec<&'p Plan> {
    let within = |node: &'p Plan| {
        let scalars = node.subqueries().into_iter().filter(|subquery| subquery.role == Role::Scalar && !last(node));
        let inner = scalars.flat_map(|subquery| aggregates(&subquery.plan, last)).collect_vec();
        node.is(Op::Aggregate).then_some(node).into_iter().chain(inner)
    };
    plan.walk_until(|node| last(node) || node.declares(Trait::PlannedOnce)).flat_map(within).collect()
}

fn outline(known: &PerPlan<u64>, plan: &Plan) -> u64 {
    match plan.child() {
        Some(child) if plan.is(Op::Project) || plan.is(Op::Filter) => outline(known, child),
        _ => known.of(plan, || {
            let own = digest((plan.name(), plan.get(field::Keys).len(), plan.relation().map(|table| &table.name)));
            plan.children().iter().fold(own, |so_far, child| digest((so_far, outline(known, child))))
        }),
    }
}

fn replace(cx: &Context, plan: &Plan, replacements: &HashMap<&Plan, &Plan>) -> Option<Plan> {
    let result = match replacements.get(plan) {
        Some(replacement) => (*replacement).clone(),
        None => {
            let rebuilt = cx.try_map_children(plan, |child| replace(cx, child, replacements).ok_or(())).ok()?;
            let mut in_subquery = |part: &Expr| {
                let subquery = scalar(part)?;
                let plan = replace(cx, &subquery.plan, replacements).filter(|plan| *plan != subquery.plan)?;
                Some(part.with_kind(Kind::Subquery(Subquery { plan, ..subquery.clone() }.into())))
            };
            match plan.own_flags().contains(Flags::SUBQUERY) {
                true => cx.map_exprs(&rebuilt, |expr| expr.replace(&mut in_subquery)),
                false => rebuilt,
            }
        }
    };
    if result != *plan {
        cx.facts.equate(plan, &result);
    }
    (result == *plan || !cx.facts.is_sealed(plan)).then_some(result)
}
