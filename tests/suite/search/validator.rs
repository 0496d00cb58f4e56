//! Checks a physical plan against its operators' declarations, with none of the search's or preparation's own logic.

use itertools::Itertools;
use plansmith::builtins::Context;
use plansmith::plan::properties::{Distribution, Partitioning};
use plansmith::plan::{Expr, Op, Plan, Value, field};

pub fn faults(cx: &Context, plan: &Plan) -> Vec<String> {
    let at_each_node = plan.walk().flat_map(|node| {
        let faults = unresolved(node).chain(unmet(cx, node)).chain(misaligned(cx, node));
        faults.map(|fault| format!("{}: {fault}", node.name())).collect_vec()
    });
    at_each_node.collect()
}

/// Columns that a node reads, but that no input puts out and it does not make itself.
fn unresolved(node: &Plan) -> impl Iterator<Item = String> {
    let inputs = node.children().iter().flat_map(|child| child.output().iter());
    let named = |wanted| node.named_fields().find(|(name, _)| *name == wanted).map(|(_, value)| value);
    let mut known = inputs
        .chain(named("output").map_or(&[][..], Value::as_exprs))
        .chain(node.get(field::Keys))
        .chain(node.get(field::Exists))
        .filter_map(Expr::id)
        .collect_vec();
    let mut read = node.expressions();
    // An aggregate's results read its own buffers, and only its first stage evaluates the calls' arguments.
    if let Some(Value::Exprs(calls)) = named("calls") {
        let first_stage = calls.iter().filter(|call| call.to_string().starts_with("partial_"));
        read = node.get(field::Keys).iter().chain(first_stage).collect();
        known = node.children().iter().flat_map(|child| child.output().iter()).filter_map(Expr::id).collect();
    }
    let missing =
        read.into_iter().flat_map(Expr::attributes).filter(move |column| !known.contains(&column.id().unwrap()));
    missing.filter(|_| !node.children().is_empty()).map(|column| format!("{column} is not among its inputs"))
}

fn unmet(cx: &Context, node: &Plan) -> Vec<String> {
    let mut faults = Vec::new();
    for (child, needs) in node.children().iter().zip(cx.requirements(node)) {
        let layouts = cx.partitioning(child);
        let some_layout = |test: &dyn Fn(&Partitioning) -> bool| {
            layouts.members().iter().any(|layout| *layout == Partitioning::Single || test(layout))
        };
        let (met, wanted) = match &needs.distribution {
            Distribution::Unspecified => (true, ""),
            Distribution::AllTuples => (layouts.partitions() == 1, "in one partition"),
            Distribution::Broadcast(_) => (source(child).is(Op::BroadcastExchange), "broadcast"),
            Distribution::Clustered(keys) => (some_layout(&|layout| positions(layout, keys).is_some()), "clustered"),
            Distribution::Ordered(order) => (
                some_layout(
                    &|layout| matches!(layout, Partitioning::Range(own, _) if own.iter().zip(order.iter()).all(|(a, b)| a.same_value(b))),
                ),
                "ordered",
            ),
        };
        faults.extend((!met).then(|| format!("an input is not {wanted}")));
        let sorted = cx.ordering(child);
        let gives = |(position, wanted): (usize, &Expr)| {
            sorted.get(position).is_some_and(|own| {
                own.kind() == wanted.kind() && own.args().iter().any(|key| key.same_value(wanted.operand()))
            })
        };
        faults.extend((!needs.ordering.iter().enumerate().all(gives)).then(|| "an input is not sorted".to_owned()));
    }
    faults
}

/// A number of partitions, and for each hashed expression the keys that it stands for.
type Scheme = (u32, Vec<Vec<usize>>);

/// Both inputs of a join must send equal keys to the same partition.
fn misaligned(cx: &Context, node: &Plan) -> Option<String> {
    let schemes = node.children().iter().zip(cx.requirements(node)).map(|(child, needs)| {
        let Distribution::Clustered(keys) = needs.distribution else { return None };
        let scheme = |layout: &Partitioning| match layout {
            Partitioning::Single => Some((1, Vec::new())),
            Partitioning::Hash(_, count) => Some((*count, positions(layout, &keys)?)),
            _ => None,
        };
        Some(cx.partitioning(child).members().iter().filter_map(scheme).collect_vec())
    });
    let [left, right] = schemes.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    let agree = |((count, left), (other_count, right)): (&Scheme, &Scheme)| {
        let same_keys =
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| a.iter().any(|at| b.contains(at)));
        count == other_count && (*count == 1 || same_keys)
    };
    (!left.iter().cartesian_product(&right).any(agree)).then(|| "its inputs are not partitioned alike".to_owned())
}

/// For each of a layout's expressions, where it stands among `keys`.
fn positions(layout: &Partitioning, keys: &[Expr]) -> Option<Vec<Vec<usize>>> {
    let find = |own: &Expr| {
        Some(keys.iter().positions(|key| key.same_value(own.operand())).collect_vec()).filter(|at| !at.is_empty())
    };
    layout.keys().iter().map(find).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
}

fn source(plan: &Plan) -> &Plan {
    let plan = plansmith::explain::tree::unwrapped(plan);
    plan.original().unwrap_or(plan)
}
