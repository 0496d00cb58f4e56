//! `ApplyColumnarRulesAndInsertTransitions`: conversions between rows and column batches.

use super::{Preparation, Scope, over};
use crate::builtins::Context;
use crate::plan::{Builder, Plan, Trait, op};

pub fn insert(preparation: &Preparation, _: Scope, plan: &Plan) -> Plan {
    as_rows(preparation.cx, plan)
}

fn as_rows(cx: &Context, plan: &Plan) -> Plan {
    if cx.is_a(plan, Trait::Columnar) {
        let batches = as_batches(cx, plan);
        if cx.is_a(plan, Trait::AlsoRows) { batches } else { over(cx, op::ColumnarToRow { child: &batches }) }
    } else if cx.is_a(plan, Trait::Prepared) {
        plan.clone()
    } else {
        cx.map_children(plan, |child| as_rows(cx, child))
    }
}

fn as_batches(cx: &Context, plan: &Plan) -> Plan {
    match cx.is_a(plan, Trait::Columnar) {
        true => cx.map_children(plan, |child| as_batches(cx, child)),
        false => over(cx, op::RowToColumnar { child: &as_rows(cx, plan) }),
    }
}
