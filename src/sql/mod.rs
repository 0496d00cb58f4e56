//! From SQL text to the optimized logical plan that a capture would hold, with no JVM.

mod interval;
mod optimizer;
mod parse;
mod resolve;

use itertools::Itertools;
use optimizer::Optimizer;

use crate::builtins::Context;
use crate::plan::{AttributeSet, Builder, Op, Plan, op};
use crate::source::{Problem, Span};
use crate::tables::catalog::Catalog;
use crate::tables::scale::Scale;

/// A statement's optimized plan, and what its author should know about it.
pub fn plan(cx: &Context, catalog: &Catalog, scale: &Scale, statement: &Span) -> Result<(Plan, Vec<String>), Problem> {
    let start = statement.source.span(statement.range.start..statement.range.start);
    if cx.settings.flag("spark.sql.cbo.enabled") && cx.settings.flag("spark.sql.cbo.joinReorder.enabled") {
        return Err(Problem::outside_subset("Spark's cost-based join reordering").located(&start));
    }
    let (resolved, mut notes) = resolve::statement(cx, catalog, scale, statement)?;
    let optimizer = Optimizer::new(cx);
    // A rule about the whole query matches this root.
    let root = optimizer.optimize(&cx.build(op::ReturnAnswer { child: &resolved })?);
    let root = root.map_err(|problem| if problem.span().is_some() { problem } else { problem.located(&start) })?;
    let optimized = op::ReturnAnswer::of(&root).map_or(&root, |answer| answer.child).clone();
    let unsettled = optimizer.unsettled.take().into_iter();
    notes.extend(unsettled.map(|batch| format!("the optimizer's batch {batch} never settled, and was stopped")));
    match left_over(cx, &optimized) {
        Some(problem) => Err(problem.located(&start)),
        None => Ok((optimized, notes.into_iter().unique().collect())),
    }
}

/// Something that the optimizer should have rewritten, and that no strategy can plan.
fn left_over(cx: &Context, plan: &Plan) -> Option<Problem> {
    plan.walk().find_map(|node| {
        let known: AttributeSet = node.children().iter().chain([node]).flat_map(|plan| plan.columns().iter()).collect();
        let reads_outer = !node.expressions().iter().all(|expr| expr.reads_only(&known));
        match node.op() {
            Op::SubqueryRoot => Some(Problem::outside_subset("a correlated, IN or EXISTS subquery in this position")),
            _ if reads_outer => Some(Problem::outside_subset("this use of an outer query's column in a subquery")),
            _ if cx.rules.definition(node).span.source.name.starts_with("rules/optimizer/") => Some(
                Problem::new(format!("the optimizer's rules left a {} in the plan", node.name()))
                    .help("is one of them disabled?"),
            ),
            _ => node.subqueries().iter().find_map(|subquery| left_over(cx, &subquery.plan)),
        }
    })
}
