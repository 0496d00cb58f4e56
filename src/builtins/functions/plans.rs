//! Functions on plans.

use super::{Query, functions};
use crate::builtins::Context;
use crate::plan::{Expr, Exprs, Plan};

functions!(
    /// Spark's `PlanLater`: whatever plan wins for this logical one.
    fn later(plan: &Plan) -> Plan {
        // A logical node beneath a physical one is a hole already.
        plan.clone()
    }

    /// A plan as one that an operator holds without reading it as an input.
    fn as_query(plan: &Plan) -> Query {
        Query(plan.clone())
    }

    /// Whether two plans are the same but for their ids and names.
    fn same_result(cx: &Context, one: &Plan, other: &Plan) -> bool {
        cx.same_result(one, other)
    }

    /// The columns that a plan puts out.
    fn output(plan: &Plan) -> Exprs {
        plan.output().clone()
    }

    /// A node's inputs.
    fn children(plan: &Plan) -> Vec<Plan> {
        plan.children().to_vec()
    }

    /// Every node beneath this one, parents first.
    fn descendants(plan: &Plan) -> Vec<Plan> {
        plan.walk().skip(1).cloned().collect()
    }

    /// The first input's columns, each nullable if it is in any input.
    fn union_output(inputs: Vec<&Plan>) -> Exprs {
        let nullable = |position| inputs.iter().any(|input| input.output().get(position).is_some_and(Expr::nullable));
        let first = inputs.first().map(|input| input.output().iter()).unwrap_or_default();
        first.enumerate().map(|(position, column)| column.with_nullable(nullable(position))).collect()
    }

    /// Spark's estimate of a logical plan's bytes.
    fn size(cx: &Context, plan: &Plan) -> f64 {
        cx.facts.spark.size(plan)
    }

    /// The most rows that Spark can prove a logical plan to have.
    fn max_rows(cx: &Context, plan: &Plan) -> Option<f64> {
        cx.facts.spark.max_rows(plan)
    }

    /// The logical plan of the query that is being planned, as Spark's optimizer left it.
    fn whole_query(cx: &Context) -> Option<Plan> {
        cx.query.clone()
    }

    /// Stands for the whole query, whatever its literals. `plansmith pin` prints it.
    fn fingerprint(cx: &Context) -> String {
        cx.derived
            .fingerprint
            .get_or_init(|| cx.query.as_ref().map(crate::plan::fingerprint).unwrap_or_default())
            .clone()
    }

    /// Whether a plan reads a table of this name, with or without its catalog and database.
    fn reads(plan: &Plan, table: &str) -> bool {
        plan.walk().filter_map(Plan::relation).any(|relation| relation.is_called(table))
    }
);
