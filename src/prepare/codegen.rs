//! `CollapseCodegenStages`: each run of operators that can generate code becomes one numbered stage.

use super::{Preparation, Scope, over};
use crate::builtins::Context;
use crate::plan::expr::Flags;
use crate::plan::{Builder, DataType, Expr, Plan, Trait, op};

/// The size that Spark gives the type of a JVM object.
const OBJECT_SIZE: u32 = 4096;

pub fn collapse(preparation: &Preparation, _: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    Stages { cx, most_fields: cx.settings.number("spark.sql.codegen.maxFields") as usize, count: 0 }.outside(plan)
}

struct Stages<'a> {
    cx: &'a Context,
    most_fields: usize,
    count: u32,
}

impl Stages<'_> {
    fn generates_code(&self, plan: &Plan) -> bool {
        let is_narrow = |node: &Plan| Expr::field_count(node.output()) <= self.most_fields;
        self.cx.is_a(plan, Trait::Codegen)
            && !plan.own_flags().contains(Flags::INTERPRETED)
            && is_narrow(plan)
            && plan.children().iter().all(is_narrow)
    }

    /// A node whose parent is in no stage.
    fn outside(&mut self, plan: &Plan) -> Plan {
        let cx = self.cx;
        let is_object = |column: &Expr| matches!(column.data_type(), DataType::Other { size: OBJECT_SIZE, .. });
        let puts_out_objects = matches!(&plan.output()[..], [column] if is_object(column));
        if cx.is_a(plan, Trait::Prepared) {
            plan.clone()
        } else if puts_out_objects || cx.is_a(plan, Trait::LocalRows) || !self.generates_code(plan) {
            cx.map_children(plan, |child| self.outside(child))
        } else {
            let stage = self.inside(plan);
            self.count += 1;
            over(cx, op::WholeStageCodegen { id: self.count.into(), child: &stage })
        }
    }

    /// A node that is in a stage.
    fn inside(&mut self, plan: &Plan) -> Plan {
        let (cx, ends_stage) = (self.cx, self.cx.is_a(plan, Trait::ShuffledJoin));
        cx.map_children(plan, |child| match !ends_stage && self.generates_code(child) {
            true => self.inside(child),
            false => over(cx, op::InputAdapter { child: &self.outside(child) }),
        })
    }
}
