//! Gives each exchange the number by which a printed plan refers to it.

use super::{Preparation, Scope};
use crate::plan::{Builder, Plan};

pub fn number(preparation: &Preparation, _: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    cx.transform_up(plan, &mut |node| match cx.is_a(&node, "exchange") {
        true => cx.with_field(&node, "id", preparation.next_id()),
        false => node,
    })
}
