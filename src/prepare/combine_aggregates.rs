//! `CombineAdjacentAggregation`: two stages of an aggregate with no shuffle between them become one.

use crate::builtins::Context;
use crate::plan::expr::Mode;
use crate::plan::{Builder, Expr, Exprs, Op, Plan, Trait, field};

pub fn combine(cx: &Context, upper: &Plan) -> Option<Plan> {
    let lower = upper.child().filter(|lower| cx.is_a(upper, Trait::Aggregate) && cx.is_a(lower, Trait::Aggregate))?;
    let all_in = |stage: &Plan, mode| stage.get(field::Calls).iter().all(|call| call.mode() == Some(mode));
    let same_keys =
        upper.get(field::Keys).iter().map(Expr::meaning).eq(lower.get(field::Keys).iter().map(Expr::meaning));
    let same_source = upper.origin().link.is_some() && upper.origin().link == lower.origin().link;
    if !(same_keys && same_source && all_in(upper, Mode::Final)) {
        return None;
    }
    let calls: Exprs = if all_in(lower, Mode::Partial) {
        lower.get(field::Calls).iter().map(|call| call.in_mode(Mode::Complete)).collect()
    } else if all_in(lower, Mode::PartialMerge) && upper.is(Op::HashAggregate) {
        upper.get(field::Calls).into()
    } else {
        return None;
    };
    let combined = cx.set(lower, field::Results, upper.get(field::Results));
    let combined = cx.set(&combined, field::Clustering, upper.get(field::Clustering));
    Some(cx.set(&combined, field::Calls, &calls))
}
