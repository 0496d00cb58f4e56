//! Functions that take plans and expressions apart, and put them together with other parts.

use foldhash::HashMap;
use itertools::Itertools;

use super::functions;
use crate::builtins::Context;
use crate::plan::expr::{Flags, Kind, Role};
use crate::plan::functions::build;
use crate::plan::{AttributeSet, Builder, DataType, Expr, Exprs, Name, Plan};

functions!(
    /// The same node over other inputs.
    fn with_children(cx: &Context, node: &Plan, inputs: Vec<&Plan>) -> Plan {
        cx.with_children(node, &inputs.into_iter().cloned().collect_vec())
    }

    /// The expressions in a node's own fields.
    fn expressions(node: &Plan) -> Exprs {
        node.expressions().into_iter().cloned().collect()
    }

    /// The nodes of a plan that have no input.
    fn leaves(plan: &Plan) -> Vec<Plan> {
        plan.walk().filter(|node| node.children().is_empty()).cloned().collect()
    }

    /// These expressions and everything in them, parents first.
    fn parts(exprs: &[Expr]) -> Exprs {
        exprs.iter().flat_map(Expr::walk).cloned().collect()
    }

    /// Whether any part of these expressions is of this Catalyst class.
    fn has_class(exprs: &[Expr], class: &str) -> bool {
        exprs.iter().flat_map(Expr::walk).any(|part| part.class() == class)
    }

    /// The attribute by which a parent reads a column.
    fn attribute(column: &Expr) -> Expr {
        column.to_attribute()
    }

    /// A column's name. Any other expression is named as it prints.
    fn name_of(expr: &Expr) -> Name {
        expr.name().cloned().unwrap_or_else(|| expr.to_string().into())
    }

    /// Whether an expression reads only what a plan puts out.
    fn evaluable(expr: &Expr, input: &Plan) -> bool {
        expr.reads_only(input.columns())
    }

    /// The deterministic conditions that read only what a plan puts out.
    fn evaluable_on(conditions: &[Expr], input: &Plan) -> Exprs {
        conditions.iter().filter(|condition| can_move(condition, input)).cloned().collect()
    }

    /// The deterministic conditions that read only what a plan puts out, and the others.
    fn split(conditions: &[Expr], input: &Plan) -> (Vec<Expr>, Vec<Expr>) {
        conditions.iter().cloned().partition(|condition| can_move(condition, input))
    }

    /// Whether `exprs` read every one of `columns`.
    fn reads_all(exprs: &[Expr], columns: &[Expr]) -> bool {
        let read = AttributeSet::read_by(exprs);
        columns.iter().all(|column| read.holds(column))
    }

    /// Whether two lists hold the same attributes, in the same order.
    fn same_columns(some: &[Expr], others: &[Expr]) -> bool {
        some.iter().all(Expr::is_attribute) && some.iter().map(Expr::id).eq(others.iter().map(Expr::id))
    }

    /// The position of the first candidate that some condition needs together with `left`, and with nothing else.
    fn first_linked(left: &Plan, candidates: Vec<&Plan>, conditions: &[Expr]) -> Option<f64> {
        let links = |condition: &Expr, right: &Plan| {
            let mut sides =
                condition.attributes().map(|read| (left.columns().holds(read), right.columns().holds(read)));
            let reads =
                sides.try_fold((false, false), |any, on| (on.0 || on.1).then_some((any.0 || on.0, any.1 || on.1)));
            reads.is_some_and(|(on_left, on_right)| on_left == on_right)
        };
        let linked = |right: &&Plan| conditions.iter().any(|condition| links(condition, right));
        candidates.iter().position(linked).map(|position| position as f64)
    }

    /// A plan in which the columns `olds` have the ids of `news`, wherever they appear.
    fn with_ids(cx: &Context, plan: &Plan, olds: &[Expr], news: &[Expr]) -> Plan {
        let ids: HashMap<_, _> = olds.iter().filter_map(Expr::id).zip(news.iter().filter_map(Expr::id)).collect();
        let mut renumber = |part: Expr| match (part.kind().clone(), part.id().and_then(|id| ids.get(&id))) {
            (Kind::Attribute { name, .. }, Some(&id)) => part.with_kind(Kind::Attribute { id, name }),
            (Kind::Alias { name, .. }, Some(&id)) => part.with_kind(Kind::Alias { id, name }),
            _ => part,
        };
        cx.transform_up(plan, &mut |node| cx.map_exprs(&node, |expr| expr.transform_up(&mut renumber)))
    }

    /// Whether a node, or one of its inputs, puts out a struct.
    fn has_struct_input(node: &Plan) -> bool {
        let mut columns = node.children().iter().chain([node]).flat_map(|plan| plan.output().iter());
        columns.any(|column| matches!(column.data_type(), DataType::Struct(_)))
    }

    /// Whether some table beneath a node has partition columns.
    fn reads_partitioned_table(node: &Plan) -> bool {
        // They are a table's last columns.
        node.walk().filter_map(Plan::relation).any(|table| table.columns.last().is_some_and(|column| column.partition))
    }

    /// The fields that `exprs` read of those struct columns that they read only in part.
    fn sole_fields(exprs: &[Expr]) -> Exprs {
        let (mut fields, mut whole) = (Vec::new(), Vec::new());
        let mut pending = exprs.iter().rev().collect_vec();
        while let Some(next) = pending.pop() {
            match next.walk().find(|part| part.class() != "GetStructField") {
                _ if next.is_attribute() => whole.push(next),
                Some(root) if root.is_attribute() => fields.push((root, next)),
                _ => pending.extend(next.args().iter().rev()),
            }
        }
        let whole = AttributeSet::of(whole);
        let fields = fields.into_iter().unique_by(|(_, field)| field.meaning()).collect_vec();
        let leaves = |value: &Expr| Expr::field_count(std::slice::from_ref(value));
        let read = fields.iter().map(|(root, field)| (root.id(), leaves(field))).into_grouping_map().sum();
        let is_partly_read = |root: &Expr| !whole.holds(root) && read[&root.id()] < leaves(root);
        fields.iter().filter(|(root, _)| is_partly_read(root)).map(|(_, field)| (*field).clone()).collect()
    }

    /// The name of the field that an expression such as `a.b.c` reads.
    fn last_field(field: &Expr) -> String {
        field.to_string().rsplit('.').next().unwrap_or_default().to_owned()
    }

    /// The subqueries in these expressions, without those inside subqueries.
    fn subqueries_in(exprs: &[Expr]) -> Exprs {
        let parts = exprs.iter().filter(|expr| expr.has(Flags::SUBQUERY)).flat_map(Expr::walk);
        parts.filter(|part| part.as_subquery().is_some()).unique().cloned().collect()
    }

    /// The plan of a subquery.
    fn subquery_plan(subquery: &Expr) -> Option<Plan> {
        subquery.as_subquery().map(|subquery| subquery.plan.clone())
    }

    /// A subquery with another plan.
    fn with_subquery_plan(subquery: &Expr, plan: &Plan) -> Expr {
        subquery.with_plan(plan.clone())
    }

    /// Spark's `DynamicPruningSubquery`: whether `key` is among the values of `chosen`, one of the `keys` of `build`.
    fn pruning_subquery(
        cx: &Context,
        key: &Expr,
        build: &Plan,
        keys: &Exprs,
        chosen: &Expr,
        only_in_broadcast: bool,
    ) -> Expr {
        let key_indices = keys.iter().position(|known| known == chosen).into_iter().collect();
        build::subquery(
            cx.fresh_id(),
            build,
            Role::Pruning { build_keys: keys.clone(), key_indices, only_in_broadcast },
            vec![key.clone()],
        )
    }
);

fn can_move(condition: &Expr, input: &Plan) -> bool {
    condition.deterministic() && condition.reads_only(input.columns())
}
