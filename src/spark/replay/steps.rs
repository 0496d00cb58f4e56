//! The physical operators that `spark/plansmith/Steps.scala` can build, and how each is written.

use super::table::Table;
use crate::builtins::Context;
use crate::plan::file::FieldEntry;
use crate::plan::properties::Partitioning;
use crate::plan::view::ShuffleOrigin;
use crate::plan::{Handle, Op, Plan, Trait, Type, Value, field};

pub const JOINS: [Op; 5] =
    [Op::BroadcastHashJoin, Op::ShuffledHashJoin, Op::SortMergeJoin, Op::BroadcastNestedLoopJoin, Op::CartesianProduct];
pub const AGGREGATES: [Op; 3] = [Op::HashAggregate, Op::ObjectHashAggregate, Op::SortAggregate];
const OTHERS: [Op; 12] = [
    Op::ProjectExec,
    Op::FilterExec,
    Op::SortExec,
    Op::LocalLimitExec,
    Op::GlobalLimitExec,
    Op::CollectLimit,
    Op::TakeOrderedAndProject,
    Op::WindowExec,
    Op::WindowGroupLimitExec,
    Op::ExpandExec,
    Op::UnionExec,
    Op::CoalesceExec,
];

/// A physical operator's name, without the ending that tells some from their logical namesakes.
pub fn stem(node: &Plan) -> &str {
    node.name().trim_end_matches("Exec")
}

/// A fragment's own operators, without its holes.
pub fn operators(fragment: &Plan) -> Vec<&Plan> {
    match fragment.is_logical() {
        true => Vec::new(),
        false => [fragment].into_iter().chain(fragment.children().iter().flat_map(operators)).collect(),
    }
}

/// How a shuffle spreads its rows.
pub fn shuffled(node: &Plan) -> Option<&Partitioning> {
    node.fields().iter().find_map(|field| match field {
        Value::Partitioning(partitioning) if node.child().is_some() && !node.is_logical() => Some(partitioning),
        _ => None,
    })
}

pub fn shuffles_hole(node: &Plan) -> bool {
    shuffled(node).and(node.child()).is_some_and(Plan::is_logical)
}

/// Whether it is a shuffle that the query itself asks for, which Spark plans from the logical node.
pub fn is_requested(node: &Plan) -> bool {
    node.get(field::Origin).is_some_and(|origin| origin != ShuffleOrigin::EnsureRequirements)
}

/// The Scala class behind a user's operator.
pub fn user_class<'c>(cx: &'c Context, node: &Plan) -> Option<&'c str> {
    cx.rules.definition(node).class.as_deref()
}

pub fn is_buildable(cx: &Context, node: &Plan) -> bool {
    JOINS.iter().chain(&OTHERS).any(|op| node.is(*op)) || shuffled(node).is_some() || user_class(cx, node).is_some()
}

/// A shuffle's fields. Between two aggregates a key is a position, since Spark makes up its own ids there.
pub fn shuffle_fields(
    cx: &Context,
    table: &mut Table,
    shuffle: &Plan,
    child: Handle,
) -> Option<[(&'static str, FieldEntry); 4]> {
    let partitioning = shuffled(shuffle)?;
    let (layout, keys) = match partitioning {
        Partitioning::Hash(keys, _) => ("Hash", &keys[..]),
        Partitioning::Range(order, _) => ("Range", &order[..]),
        Partitioning::RoundRobin(_) => ("RoundRobin", &[][..]),
        Partitioning::Single if cx.is_a(shuffle, Trait::OneTask) => ("Coalesced", &[][..]),
        Partitioning::Single => ("Single", &[][..]),
        _ => return None,
    };
    let stage = shuffle.child().filter(|child| AGGREGATES.contains(&child.op()));
    let keys = keys.iter().map(|key| {
        let position = stage.and_then(|stage| stage.output().iter().position(|column| column.same_value(key)));
        position.map_or_else(|| FieldEntry::Expr(table.expr(key)), |position| FieldEntry::Number(position as f64))
    });
    Some([
        ("layout", FieldEntry::Symbol(layout.into())),
        ("keys", FieldEntry::List(keys.collect())),
        ("partitions", FieldEntry::Number(partitioning.partitions().into())),
        ("child", FieldEntry::Plan(child)),
    ])
}

/// Writes a fragment, numbering its holes from `holes`. A shuffle directly over a hole is part of that input.
pub fn write(cx: &Context, table: &mut Table, node: &Plan, holes: &mut u32) -> Option<Handle> {
    if node.is_logical() || shuffles_hole(node) {
        *holes += 1;
        return Some(table.operator("LaterExec", [("index", FieldEntry::Number((*holes - 1).into()))]));
    }
    let mut input = |table: &mut Table, child: &Plan| write(cx, table, child, holes);
    let name = format!("{}Exec", stem(node));
    Some(if let Some(class) = user_class(cx, node) {
        let arguments = node.operator().fields.iter().zip(node.fields()).map(|(field, value)| {
            let written = table.field(value, &mut input);
            if matches!(field.ty, Type::Optional(_)) {
                Some(FieldEntry::List(Vec::from_iter(written)))
            } else {
                written
            }
        });
        let arguments = FieldEntry::List(arguments.collect::<Option<_>>()?);
        table.operator("UserExec", [("class", FieldEntry::Text(class.into())), ("arguments", arguments)])
    } else if shuffled(node).is_some() {
        let child = input(table, node.child()?)?;
        let fields = shuffle_fields(cx, table, node, child)?;
        table.operator("ShuffleExchangeExec", fields)
    } else if AGGREGATES.contains(&node.op()) {
        let child = input(table, node.child()?)?;
        let is_local = FieldEntry::Bool(node.get(field::Clustering).is_none());
        table.operator(&name, [("child", FieldEntry::Plan(child)), ("is_local", is_local)])
    } else {
        let fields = table.fields(node, &mut input);
        table.operator(&name, fields)
    })
}
