//! `RemoveRedundantWindowGroupLimits`: a partial limit is of use only before a shuffle.

use super::requirements::satisfies;
use crate::builtins::Context;
use crate::plan::expr::Mode;
use crate::plan::{Builder, Plan};

pub fn remove_partial(cx: &Context, node: &Plan) -> Option<Plan> {
    let is_limit = |node: &Plan, mode| node.is("WindowGroupLimitExec") && node.symbol("mode") == Some(mode);
    let input = node.child().filter(|child| is_limit(node, Mode::Final) && is_limit(child, Mode::Partial))?.child()?;
    let is_distributed = satisfies(cx, input, &cx.requirements(node).first()?.distribution);
    is_distributed.then(|| cx.with_children(node, std::slice::from_ref(input)))
}
