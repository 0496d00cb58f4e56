//! Making and changing plan nodes.

use std::sync::Arc;

use super::expr::Flags;
use super::field::CommonField;
use super::op::Fields;
use super::{Expr, ExprId, Operator, Origin, Plan, Relation, Value};
use crate::source::Problem;

/// Whatever knows the declared operators and can work out a node's output.
pub trait Builder {
    fn operator(&self, name: &str) -> Option<&Arc<Operator>>;

    /// A node from a value for each of the operator's fields, in order.
    fn assemble(&self, operator: &Arc<Operator>, fields: Box<[Value]>, origin: Origin) -> Plan;

    /// An id that no column of the query has.
    fn fresh_id(&self) -> ExprId;

    /// Makes later ids greater than this one.
    fn reserve_id(&self, id: ExprId);

    /// A node of a known operator, with defaults for the fields that its view lacks. It fails if the rules do not
    /// declare the operator, or give it a further field with no default.
    fn build<F: Fields>(&self, fields: F) -> Result<Plan, Problem> {
        let operator = self.declared(F::OP.into())?;
        let placed = operator.known.viewed.iter().copied().zip(fields.values());
        Ok(self.assemble(operator, with_defaults(operator, placed)?, Origin::default()))
    }

    fn declared(&self, name: &str) -> Result<&Arc<Operator>, Problem> {
        self.operator(name).ok_or_else(|| Problem::new(format!("the rules do not declare the operator {name}")))
    }

    /// A node of this operator with other values for the fields of its view.
    fn update<F: Fields>(&self, plan: &Plan, viewed: F) -> Plan {
        assert_eq!(plan.op(), F::OP);
        let mut fields: Box<[Value]> = plan.fields().into();
        plan.operator()
            .known
            .viewed
            .iter()
            .zip(viewed.values())
            .for_each(|(position, value)| fields[*position] = value);
        self.with_fields(plan, fields)
    }

    /// The node with another value for a field that one of its traits vouches for.
    fn set<'a, F: CommonField<'a, Value: Into<Value>>>(&self, plan: &Plan, _: F, value: F::Value) -> Plan {
        let mut fields: Box<[Value]> = plan.fields().into();
        fields[plan.operator().known.position(F::ID).expect("a trait's fields are checked on loading")] = value.into();
        self.with_fields(plan, fields)
    }

    /// A node whose operator or fields are known only by name. It fails if the rules declare them otherwise.
    fn build_named<'a>(&self, name: &str, given: impl IntoIterator<Item = (&'a str, Value)>) -> Result<Plan, Problem> {
        let operator = self.declared(name)?;
        Ok(self.assemble(operator, arrange(operator, given)?, Origin::default()))
    }

    fn with_fields(&self, plan: &Plan, fields: Box<[Value]>) -> Plan {
        if *fields == *plan.fields() {
            return plan.clone();
        }
        self.assemble(plan.operator(), fields, Origin { handle: None, ..plan.origin().clone() })
    }

    fn map_exprs(&self, plan: &Plan, mut map: impl FnMut(&Expr) -> Expr) -> Plan {
        self.with_fields(plan, plan.fields().iter().map(|field| field.map_exprs(&mut map)).collect())
    }

    /// The same node over other children, in order. It is shared if none changes.
    fn with_children(&self, plan: &Plan, children: &[Plan]) -> Plan {
        if children == plan.children() {
            return plan.clone();
        }
        let mut remaining = children.iter();
        let mut next = |old: &Plan| remaining.next().unwrap_or(old).clone();
        let fields = plan.fields().iter().map(|field| field.map_inputs(&mut next)).collect();
        if children.iter().map(Plan::output).eq(plan.children().iter().map(Plan::output)) {
            return plan.over_like_inputs(fields);
        }
        self.assemble(plan.operator(), fields, plan.origin().clone())
    }

    fn map_children(&self, plan: &Plan, map: impl FnMut(&Plan) -> Plan) -> Plan {
        self.with_children(plan, &plan.children().iter().map(map).collect::<smallvec::SmallVec<[Plan; 2]>>())
    }

    fn try_map_children<E>(&self, plan: &Plan, map: impl FnMut(&Plan) -> Result<Plan, E>) -> Result<Plan, E> {
        let children: smallvec::SmallVec<[Plan; 2]> = plan.children().iter().map(map).collect::<Result<_, E>>()?;
        Ok(self.with_children(plan, &children))
    }

    /// The same plan and subqueries, with other facts about their tables.
    fn map_relations(&self, plan: &Plan, map: &impl Fn(&Arc<Relation>) -> Arc<Relation>) -> Plan {
        fn in_expr(expr: &Expr, in_plan: &impl Fn(&Plan) -> Plan) -> Expr {
            if !expr.has(Flags::SUBQUERY) {
                return expr.clone();
            }
            let rebuilt = expr.with_args(Vec::from_iter(expr.args().iter().map(|arg| in_expr(arg, in_plan))));
            expr.as_subquery().map_or(rebuilt.clone(), |subquery| rebuilt.with_plan(in_plan(&subquery.plan)))
        }
        let in_plan = |plan: &Plan| self.map_relations(plan, map);
        let field = |field: &Value| match field {
            Value::Relation(relation) => map(relation).into(),
            other => other.map_inputs(&mut { in_plan }).map_exprs(&mut |expr| in_expr(expr, &in_plan)),
        };
        self.assemble(plan.operator(), plan.fields().iter().map(field).collect(), plan.origin().clone())
    }

    /// Rewrites the children, then the node that holds them.
    fn transform_up(&self, plan: &Plan, rewrite: &mut impl FnMut(Plan) -> Plan) -> Plan {
        let rebuilt = self.map_children(plan, |child| self.transform_up(child, rewrite));
        rewrite(rebuilt)
    }

    /// Rewrites a node, then the children of what it became.
    fn transform_down(&self, plan: &Plan, rewrite: &mut impl FnMut(&Plan) -> Plan) -> Plan {
        let rewritten = rewrite(plan);
        self.map_children(&rewritten, |child| self.transform_down(child, rewrite))
    }
}

/// Puts named values in the operator's order and fills in defaults. Values for undeclared fields are dropped.
pub(super) fn arrange<'a>(
    operator: &Operator,
    given: impl IntoIterator<Item = (&'a str, Value)>,
) -> Result<Box<[Value]>, Problem> {
    with_defaults(operator, given.into_iter().filter_map(|(name, value)| Some((operator.position(name)?, value))))
}

fn with_defaults(operator: &Operator, placed: impl Iterator<Item = (usize, Value)>) -> Result<Box<[Value]>, Problem> {
    let mut values: Vec<Option<Value>> = operator.fields.iter().map(|field| field.default.clone()).collect();
    placed.for_each(|(position, value)| values[position] = Some(value));
    let checked = operator.fields.iter().zip(values).map(|(field, value)| {
        let wrong = || Problem::new(format!("{} needs a field `{}` of type {}", operator.name, field.name, field.ty));
        value.filter(|value| field.ty.admits(value)).ok_or_else(wrong)
    });
    checked.collect()
}
