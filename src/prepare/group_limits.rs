//! `RemoveRedundantWindowGroupLimits`: a partial limit is of use only before a shuffle.

use super::distribution::satisfies;
use crate::builtins::Context;
use crate::plan::expr::Mode;
use crate::plan::{Builder, Plan, op};

pub fn remove_partial(cx: &Context, node: &Plan) -> Option<Plan> {
    let input_of =
        |node, mode| op::WindowGroupLimitExec::of(node).filter(|limit| limit.mode == mode).map(|limit| limit.child);
    let input = input_of(input_of(node, Mode::Final)?, Mode::Partial)?;
    let is_distributed = satisfies(cx, input, &cx.requirements(node).first()?.distribution);
    is_distributed.then(|| cx.with_children(node, std::slice::from_ref(input)))
}
