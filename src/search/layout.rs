//! How the rows of a physical plan are laid out, once it has its exchanges and sorts.

use crate::builtins::Context;
use crate::memo::Candidate;
use crate::plan::{Plan, Trait, digest};
use crate::prepare;

/// A candidate over prepared inputs, with the exchanges and sorts that it needs.
pub fn complete<'p>(cx: &Context, candidate: &Candidate, inputs: impl Iterator<Item = &'p Plan>) -> Plan {
    candidate.fill(cx, inputs, &mut |node| prepare::settle(cx, prepare::enforce(cx, node)))
}

/// A digest of the physical properties that a plan delivers.
pub fn layout(cx: &Context, plan: &Plan) -> u64 {
    digest((cx.partitioning(plan), cx.ordering(plan)))
}

/// Whether an input's rows reach the top of a plan with no exchange on the way.
pub fn flows_into(cx: &Context, input: &Plan, plan: &Plan) -> bool {
    plan == input || !cx.is_a(plan, Trait::Exchange) && plan.children().iter().any(|child| flows_into(cx, input, child))
}
