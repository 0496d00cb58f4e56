//! Builds the logical plan for a way of joining a region.

use super::region::Region;
use super::table::{Table, Way};
use super::{Set, only};
use crate::builtins::Context;
use crate::plan::{Builder, Expr, Exprs, JoinType, Plan, op};

/// Like Spark's optimizer, it drops each column as soon as nothing above reads it.
pub fn build(cx: &Context, region: &Region, table: &Table, way: &Way) -> Option<Plan> {
    let side = |set: Set| match only(set) {
        Some(input) => Some(region.inputs[input].plan.clone()),
        None => build(cx, region, table, table.best(set)?),
    };
    let (left, right) = (side(way.left)?, side(way.right)?);
    let tests = region.newly_testable(way.left, way.right).map(|predicate| predicate.expr.clone());
    let join = |join_type: JoinType, condition: Option<Expr>, exists: Option<Expr>| {
        let (left, right, condition, exists) = (&left, &right, condition.as_ref(), exists.as_ref());
        cx.build(op::Join { left, right, join_type, condition, exists, left_hint: None, right_hint: None }).ok()
    };
    let joined = match only(way.right).and_then(|input| region.inputs[input].attachment.as_ref()) {
        None => join(JoinType::Inner, Expr::all(region.keys(way.left, way.right).into_iter().chain(tests)), None)?,
        Some(attached) => {
            let joined = join(attached.join_type, attached.condition.clone(), attached.exists.clone())?;
            match Expr::all(tests) {
                Some(condition) => cx.build(op::Filter { condition: &condition, child: &joined }).ok()?,
                None => joined,
            }
        }
    };
    let set = way.left | way.right;
    let kept: Exprs = match set == region.all() {
        true => region.output.clone(),
        false => joined
            .output()
            .iter()
            .filter(|column| column.id().is_some_and(|id| region.is_pending(id, set)))
            .cloned()
            .collect(),
    };
    if kept == *joined.output() {
        return Some(joined);
    }
    cx.build(op::Project { columns: &kept, child: &joined }).ok()
}
