//! `CombineAdjacentAggregation`: two stages of an aggregate with no shuffle between them become one.

use crate::builtins::Context;
use crate::plan::expr::Mode;
use crate::plan::{Builder, Expr, Exprs, Plan, Value};

pub fn combine(cx: &Context, upper: &Plan) -> Option<Plan> {
    let lower = upper.child().filter(|lower| cx.is_a(upper, "aggregate") && cx.is_a(lower, "aggregate"))?;
    let all_in = |stage: &Plan, mode| stage.exprs("calls").iter().all(|call| call.mode() == Some(mode));
    let same_keys = upper.exprs("keys").iter().map(Expr::meaning).eq(lower.exprs("keys").iter().map(Expr::meaning));
    let same_source = upper.origin().link.is_some() && upper.origin().link == lower.origin().link;
    if !(same_keys && same_source && all_in(upper, Mode::Final)) {
        return None;
    }
    let calls: Exprs = if all_in(lower, Mode::Partial) {
        lower.exprs("calls").iter().map(|call| call.in_mode(Mode::Complete)).collect()
    } else if all_in(lower, Mode::PartialMerge) && upper.is("HashAggregate") {
        upper.exprs("calls").into()
    } else {
        return None;
    };
    let from_upper = ["results", "clustering"].map(|field| (field, upper.field(field).clone()));
    let fields = from_upper.into_iter().chain([("calls", Value::Exprs(calls))]);
    Some(fields.fold(lower.clone(), |combined, (field, value)| cx.with_field(&combined, field, value)))
}
