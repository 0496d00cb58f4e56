//! Checks a rewrite's result before the memo takes it, whoever wrote the rule.

use foldhash::HashSet;
use itertools::Itertools;

use super::no_plan;
use crate::builtins::Context;
use crate::dsl::Rule;
use crate::plan::expr::Kind;
use crate::plan::{Builder, Expr, Op, Plan, Trait, field, op};
use crate::source::Problem;

/// The fields in which an operator names the columns that it makes. Its other expressions read its inputs.
const MADE_COLUMNS: [&str; 3] = ["output", "generated", "exists"];

/// A rewrite's result, unless it is malformed, with unused columns pruned. Its own are put in the original's order, so
/// that a class has one output.
pub fn conform(cx: &Context, rule: &Rule, original: &Plan, result: &Plan) -> Result<Plan, Problem> {
    let known: HashSet<u64> = original.walk().map(Plan::key).collect();
    // What a captured node does is Spark's own doing, such as reading a variable of a lambda function.
    let is_excused = |flaw: &String| original.walk().any(|node| flaws(node).contains(flaw));
    let check = |result: &Plan| {
        no_plan::require_columns(rule, original, result)?;
        let new = result.walk_until(|node| known.contains(&node.key())).filter(|node| !known.contains(&node.key()));
        let flaw = retyped(original, result).or_else(|| new.flat_map(flaws).find(|flaw| !is_excused(flaw)));
        flaw.map_or(Ok(()), |flaw| Err(no_plan::malformed(rule, &flaw)))
    };
    check(result)?;
    let (written, result) = (result, &pruned(cx, result, &known));
    if result != written {
        check(result)?;
    }
    if result.has_columns_of(original) {
        return Ok(result.clone());
    }
    let ordered = cx.build(op::Project { columns: original.output(), child: result })?;
    Ok(ordered.with_origin(result.origin().clone()))
}

fn pruned(cx: &Context, node: &Plan, known: &HashSet<u64>) -> Plan {
    if known.contains(&node.key()) {
        return node.clone();
    }
    let narrower = cx.rewriting_hooks().pruned(node).0.filter(|narrower| narrower != node);
    let narrower = narrower.map(|narrower| narrower.with_origin(node.origin().clone()));
    cx.map_children(narrower.as_ref().unwrap_or(node), |input| pruned(cx, input, known))
}

/// Whether a result holds each sealed part of the original as it was, and as often.
pub fn keeps_seals(cx: &Context, original: &Plan, result: &Plan) -> bool {
    let sealed = |plan: &Plan| {
        let tops = plan.walk_until(|node| cx.facts.is_sealed(node)).filter(|node| cx.facts.is_sealed(node));
        tops.map(Plan::key).sorted().collect_vec()
    };
    !cx.facts.has_seals() || sealed(original) == sealed(result)
}

/// Types that differ only in what may be null inside them are alike.
fn is_alike(one: &Expr, other: &Expr) -> bool {
    one.data_type() == other.data_type() || one.data_type().to_string() == other.data_type().to_string()
}

fn retyped(original: &Plan, result: &Plan) -> Option<String> {
    let in_result = |(position, old): (usize, &Expr)| {
        let is_same = |new: &&Expr| new.id() == old.id();
        let new = result.output().get(position).filter(is_same).or_else(|| result.output().iter().find(is_same))?;
        (!is_alike(old, new)).then(|| format!("whose column {old} is {}, and not {}", new.data_type(), old.data_type()))
    };
    original.output().iter().enumerate().find_map(in_result)
}

/// What is wrong with one logical node, given its inputs. Each completes "a plan ...".
fn flaws(node: &Plan) -> Vec<String> {
    let (inputs, mut found) = (node.children(), Vec::new());
    let fields = node.operator().fields.iter().zip(node.fields());
    for (_, value) in fields.filter(|(field, _)| !inputs.is_empty() && !MADE_COLUMNS.contains(&field.name.as_str())) {
        value.for_each_expr(&mut |expr| {
            let missing = expr.attributes().filter(|column| !inputs.iter().any(|input| input.columns().holds(column)));
            found.extend(missing.map(|column| format!("that reads {column} where no input has it")));
        });
    }
    match (node.op(), inputs) {
        (Op::Join, [left, right]) if left.columns().intersects(right.columns()) => {
            found.push("that joins two inputs with a column in common".to_owned());
        }
        (Op::Union, [first, rest @ ..]) => {
            let fits = |input: &Plan| {
                let columns = first.output().iter().zip_longest(input.output().iter());
                columns.map(|pair| pair.both()).all(|pair| pair.is_some_and(|(one, other)| is_alike(one, other)))
            };
            found.extend((!rest.iter().all(fits)).then(|| "that unites inputs with unlike columns".to_owned()));
        }
        _ if node.is(Op::Aggregate) || node.declares(Trait::PartialAggregate) => {
            let loose = node.get(field::Results).iter().filter_map(|result| ungrouped(result, node.get(field::Keys)));
            found.extend(loose.map(|column| format!("that puts out {column} without grouping by it")));
        }
        _ => {}
    }
    found
}

/// A column that an aggregate's result reads outside its keys and its calls.
fn ungrouped<'e>(result: &'e Expr, keys: &[Expr]) -> Option<&'e Expr> {
    match result.kind() {
        Kind::Aggregate { .. } => None,
        _ if keys.iter().any(|key| key.operand().same_value(result)) => None,
        Kind::Attribute { .. } => Some(result),
        _ => result.args().iter().find_map(|part| ungrouped(part, keys)),
    }
}
