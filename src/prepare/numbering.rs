//! Gives each exchange the number by which a printed plan refers to it.

use super::{Preparation, Scope};
use crate::plan::{Builder, Plan, Trait, field};

pub fn number(preparation: &Preparation, _: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    cx.transform_up(plan, &mut |node| match cx.is_a(&node, Trait::Exchange) {
        true => cx.set(&node, field::Id, preparation.next_id()),
        false => node,
    })
}
