//! Functions on constants and nulls, and on what is known of a plan's rows.

use std::sync::Arc;

use itertools::Itertools;

use super::functions;
use crate::builtins::Context;
use crate::facts::constraints;
use crate::plan::expr::Flags;
use crate::plan::functions::{as_of_now, build, evaluate};
use crate::plan::relation::DataFile;
use crate::plan::{Builder, DataType, Expr, Exprs, Plan, Relation, Value, digest};

functions!(
    /// An expression's value as a literal, if it can be worked out while planning.
    fn folded(expr: &Expr) -> Option<Expr> {
        // Only a literal can settle a call that has other arguments too.
        let hopeful = !expr.has(Flags::ATTRIBUTE) || expr.args().iter().any(|arg| arg.as_literal().is_some());
        hopeful.then(|| evaluate(expr, &|_| None)).flatten()
    }

    /// Whether an expression has the same value for every row, even one that cannot be worked out here.
    fn is_constant(expr: &Expr) -> bool {
        expr.is_constant()
    }

    /// Whether an expression is a constant null.
    fn is_null(expr: &Expr) -> bool {
        evaluate(expr, &|_| None).is_some_and(|value| value.literal_text().is_none())
    }

    /// Whether an expression can be null.
    fn is_nullable(expr: &Expr) -> bool {
        expr.nullable()
    }

    /// Whether a condition fails when every column that it reads is null.
    fn rejects_nulls(condition: &Expr) -> bool {
        let answer = evaluate(condition, &|column| Some(Expr::null(column.data_type().clone())));
        answer.is_some_and(|answer| answer != Expr::boolean(true))
    }

    /// The value of a numeric literal.
    fn number_in(literal: &Expr) -> Option<f64> {
        literal.as_number()
    }

    /// These keys, with one form for each zero and NaN.
    fn normalized(cx: &Context, keys: &[Expr]) -> Exprs {
        keys.iter().map(|key| key.with_normalized_floats(&mut || cx.stable_id(("element", key)))).collect()
    }

    /// The text between the `%` signs of a `LIKE` pattern; nothing if the pattern holds `_` or an escape.
    fn like_pieces(pattern: &Expr) -> Vec<String> {
        let plain = pattern.literal_text().filter(|text| !text.contains(['_', '\\']));
        plain.into_iter().flat_map(|text| text.split('%')).map(str::to_owned).collect()
    }

    /// The longest ASCII text that a value must contain to match a `LIKE` with no collation and no `ESCAPE`.
    fn longest_word(like: &Expr) -> Option<Expr> {
        let is_plain = like.function()?.prints == "{0} LIKE {1}"
            && like.args().iter().all(|arg| *arg.data_type() == DataType::String);
        let words = like_pieces(like.args().get(1).filter(|_| is_plain)?).into_iter();
        let longest = words.filter(|word| word.is_ascii() && !word.is_empty()).max_by_key(String::len)?;
        Some(Expr::literal(longest, DataType::String))
    }

    /// Literals in the order in which Spark prints a set of them.
    fn in_text_order(literals: &[Expr]) -> Exprs {
        literals.iter().sorted_by_key(|literal| literal.literal_text().unwrap_or("null")).cloned().collect()
    }

    /// `First`, `Last`, `Lag` or the like, passing over nulls.
    fn ignoring_nulls(call: &Expr) -> Expr {
        build::ignoring_nulls(call)
    }

    /// Whether a window's frame counts rows, and not values of the sort key.
    fn counts_rows(frame: &Expr) -> bool {
        frame.function().is_some_and(|function| function.prints.contains("RowFrame"))
    }

    /// Spark's `constraints`: conditions that it knows every row of a logical plan to meet.
    fn constraints(cx: &Context, plan: &Plan) -> Exprs {
        cx.facts.constraints.of(plan)
    }

    /// These conditions, with what follows from their equalities, and that the columns they test are not null.
    fn with_consequences(conditions: &[Expr]) -> Vec<Expr> {
        constraints::with_consequences(conditions.iter().cloned())
    }

    /// The aliases of constants among the columns that a logical node's inputs put out.
    fn constant_inputs(cx: &Context, node: &Plan) -> Exprs {
        node.children().iter().flat_map(|input| cx.facts.constraints.constants(input).to_vec()).collect()
    }

    /// Whether Spark knows that no two rows of a logical plan have the same keys.
    fn is_unique_on(cx: &Context, plan: &Plan, keys: &[Expr]) -> bool {
        cx.facts.spark.is_unique_on(plan, keys)
    }

    /// The facts about rows that the query writes out.
    fn local_relation(columns: &[Expr], rows: Vec<&[Expr]>) -> Arc<Relation> {
        let width: u32 = columns.iter().map(|column| column.data_type().default_size()).sum();
        Arc::new(Relation {
            identity: digest(&rows) as u32,
            size: rows.len() as f64 * f64::from(8 + width),
            ..Relation::default()
        })
    }

    /// A file relation without the partitions that fail these conditions, if its files' partitions are known.
    fn with_partitions(cx: &Context, leaf: &Plan, conditions: &[Expr]) -> Plan {
        let Some(whole) = leaf.relation().filter(|whole| !whole.files.is_empty()) else {
            return leaf.clone();
        };
        let keys = super::scans::partition_columns(leaf);
        let conditions = conditions.iter().map(as_of_now).collect_vec();
        let passes = |file: &&DataFile| {
            let value = |column: &Expr| {
                file.listed.as_ref()?.partition.get(keys.iter().position(|key| key.id() == column.id())?).cloned()
            };
            conditions
                .iter()
                .all(|condition| evaluate(condition, &value).is_none_or(|answer| answer.literal_text() == Some("true")))
        };
        let kept = whole.files.iter().filter(passes).cloned().collect();
        let (old, new) = (Value::from(whole), Value::from(Arc::new(whole.with_only(kept))));
        let field = |value: &Value| if *value == old { new.clone() } else { value.clone() };
        cx.with_fields(leaf, leaf.fields().iter().map(field).collect())
    }
);
