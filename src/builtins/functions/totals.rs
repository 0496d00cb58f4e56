//! Finds the aggregates that read the same rows.

use foldhash::HashMap;
use indexmap::IndexMap;
use itertools::Itertools;

use super::copies::aggregates;
use super::functions;
use crate::builtins::Context;
use crate::plan::expr::Flags;
use crate::plan::{Expr, ExprId, Op, Plan, digest, field, op};

functions!(
    /// The sets of aggregates without keys, in a plan and its scalar subqueries, that read the same rows. One that
    /// filters its input is in the set of one that reads all of it, if that comes earlier or this is the first filter.
    fn totals_of_same_rows(cx: &Context, plan: &Plan) -> Vec<Vec<Plan>> {
        let is_total = |node: &Plan| op::Aggregate::of(node).is_some_and(|aggregate| aggregate.keys.is_empty());
        let can_merge = |node: &&Plan| is_total(node) && !node.flags().contains(Flags::NONDETERMINISTIC);
        let totals = aggregates(plan, &is_total).into_iter().filter(can_merge).unique().collect_vec();
        if totals.len() < 2 {
            return Vec::new();
        }
        let rows_of = |input: &Plan| rows(cx, input, &mut HashMap::default());
        let read = totals.iter().map(|total| rows_of(&total.children()[0])).collect_vec();
        let mut sets: IndexMap<u64, Vec<Plan>> = IndexMap::new();
        let mut first_filters = HashMap::default();
        for (position, (total, own)) in totals.iter().zip(&read).enumerate() {
            let unfiltered = total.walk().skip(1).find(|node| !node.is(Op::Project) && !node.is(Op::Filter));
            let mut can_join = |whole: &u64| {
                let is_first = first_filters.entry(*whole).or_insert(*own) == own;
                read[..if is_first { read.len() } else { position }].contains(whole)
            };
            let whole = unfiltered.map(rows_of).filter(|whole| can_join(whole));
            sets.entry(whole.unwrap_or(*own)).or_default().push((*total).clone());
        }
        sets.into_values().filter(|set| set.len() > 1).collect()
    }
);

/// A digest of a plan's rows, whichever columns it keeps. `columns` gains a digest of what each column holds.
fn rows(cx: &Context, plan: &Plan, columns: &mut HashMap<ExprId, u64>) -> u64 {
    if !matches!(plan.op(), Op::Project | Op::Filter | Op::Join) {
        let own = cx.canonical.of(plan);
        let ids = plan.output().iter().filter_map(Expr::id);
        columns.extend(ids.enumerate().map(|(position, id)| (id, digest((own, position)))));
        return own;
    }
    let inputs = plan.children().iter().map(|input| rows(cx, input, columns)).collect_vec();
    for column in plan.get(field::Columns) {
        let held = value(column.operand(), columns);
        columns.extend(column.id().map(|id| (id, held)));
    }
    let condition = plan.get(field::Condition).map(|condition| value(condition, columns));
    if plan.is(Op::Project) { inputs[0] } else { digest((inputs, plan.get(field::JoinType), condition)) }
}

fn value(expr: &Expr, columns: &HashMap<ExprId, u64>) -> u64 {
    let known = expr.id().and_then(|id| columns.get(&id)).copied();
    known.unwrap_or_else(|| expr.meaning_from(&mut |part| value(part, columns)))
}
