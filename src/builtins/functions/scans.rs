//! Functions on tables, and on the projections and filters that a scan absorbs.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::functions;
use crate::plan::expr::Flags;
use crate::plan::{AttributeSet, Expr, ExprId, Exprs, Name, Plan, Relation};

functions!(
    /// Whether the aliases among `columns` can be written out in `exprs`, with no work done twice.
    fn collapsible(exprs: &[Expr], columns: &[Expr]) -> bool {
        let (defined, mut seen) = (definitions(columns), HashSet::default());
        let uses = exprs.iter().flat_map(Expr::attributes).filter_map(|column| defined.get_key_value(&column.id()?));
        defined.is_empty() || { uses }.all(|(id, value)| value.deterministic() && (seen.insert(id) || is_cheap(value)))
    }

    /// `exprs` with the aliases among `columns` written out.
    fn collapsed(exprs: &Exprs, columns: &[Expr]) -> Exprs {
        let defined = definitions(columns);
        let value = |part: &Expr| defined.get(&part.id().filter(|_| part.is_attribute())?).copied().cloned();
        let written_out = |expr: &Expr| match (value(expr), expr.id().zip(expr.name())) {
            (Some(value), Some((id, name))) => value.alias(id, name.clone()),
            _ => expr.replace(&mut { value }),
        };
        if defined.is_empty() { exprs.clone() } else { exprs.iter().map(written_out).collect() }
    }

    /// Whether every expression gives the same result each time that it sees the same row.
    fn all_deterministic(exprs: &[Expr]) -> bool {
        exprs.iter().all(Expr::deterministic)
    }

    /// What an alias names, or a sort order sorts by. Anything else stands for itself.
    fn operand(expr: &Expr) -> Expr {
        expr.operand().clone()
    }

    /// Those of `columns` that `exprs` read, in the order of `columns`.
    fn read_by(columns: &[Expr], exprs: &[Expr]) -> Exprs {
        let read = AttributeSet::read_by(exprs);
        columns.iter().filter(|column| read.holds(column)).cloned().collect()
    }

    /// The columns that `exprs` read, in the order of their first use.
    fn columns_in(exprs: &[Expr]) -> Exprs {
        exprs.iter().flat_map(Expr::attributes).unique_by(|column| column.id()).cloned().collect()
    }

    /// The columns in the order of their names.
    fn by_name(columns: &[Expr]) -> Exprs {
        columns.iter().sorted_by_key(|column| (column.name(), column.id())).cloned().collect()
    }

    /// Whether an expression reads any of these columns.
    fn reads_any(expr: &Expr, columns: &[Expr]) -> bool {
        !columns.is_empty() && AttributeSet::read_by([expr]).intersects(&AttributeSet::of(columns))
    }

    /// `exprs` with each column's name in the letter case that `columns` give it.
    fn spelled_as(exprs: &Exprs, columns: &[Expr]) -> Exprs {
        let proper: HashMap<_, _> = columns.iter().map(|column| (column.id(), column)).collect();
        let mut respell = |part: &Expr| {
            let column = proper.get(&part.id()).filter(|column| part.is_attribute() && column.name() != part.name());
            column.map(|column| part.with_kind(column.kind().clone()))
        };
        exprs.iter().map(|expr| expr.replace(&mut respell)).collect()
    }

    /// What these conditions imply about `columns` alone. `AND` keeps either side; `OR` needs both.
    fn implied_about(conditions: &[Expr], columns: &[Expr]) -> Exprs {
        let columns = AttributeSet::of(columns);
        conditions.iter().filter_map(|condition| condition.implied_for(&columns)).collect()
    }

    /// The conditions that differ from each other, and from all of `known`.
    fn other_than(conditions: &[Expr], known: &[Expr]) -> Exprs {
        let mut seen: HashSet<u64> = known.iter().map(Expr::meaning).collect();
        conditions.iter().filter(|next| !next.deterministic() || seen.insert(next.meaning())).cloned().collect()
    }

    /// Whether an expression holds a subquery.
    fn has_subquery(expr: &Expr) -> bool {
        expr.has(Flags::SUBQUERY)
    }

    /// Whether an expression holds a scalar subquery.
    fn has_scalar_subquery(expr: &Expr) -> bool {
        expr.has(Flags::SUBQUERY) && expr.walk().any(|part| part.class() == "ScalarSubquery")
    }

    /// The columns, each marked as never null if `condition` tests that it is not.
    fn passing(columns: &[Expr], condition: &Expr) -> Exprs {
        let conjuncts = condition.conjuncts();
        let tested = conjuncts.iter().filter_map(|conjunct| conjunct.as_call("IsNotNull"));
        let present = AttributeSet::read_by(tested.map(|[value]| value).filter(|value| is_null_intolerant(value)));
        columns.iter().map(|column| column.with_nullable(column.nullable() && !present.holds(column))).collect()
    }

    /// The columns of a leaf whose values name its folders.
    fn partition_columns(leaf: &Plan) -> Exprs {
        columns_where(leaf, true)
    }

    /// The columns of a leaf whose values are in its files.
    fn data_columns(leaf: &Plan) -> Exprs {
        columns_where(leaf, false)
    }

    /// The number of columns, counting each field of a nested one.
    fn field_count(columns: &[Expr]) -> f64 {
        Expr::field_count(columns) as f64
    }

    /// A table's name with its catalog and database. It is empty for a path read directly.
    fn full_name(table: &Relation) -> Name {
        table.name.clone()
    }

    /// A table's format, such as `parquet`.
    fn format(table: &Relation) -> Name {
        table.format.clone()
    }

    /// Whether a table's format can put out column batches.
    fn reads_batches(table: &Relation) -> bool {
        table.columnar
    }

    /// Text that capture recorded about a table, such as its `Location`.
    fn detail(table: &Relation, key: &str) -> Name {
        table.details.get(key).cloned().unwrap_or_default()
    }
);

fn definitions(columns: &[Expr]) -> HashMap<ExprId, &Expr> {
    let aliases = columns.iter().filter(|column| !column.is_attribute());
    aliases.filter_map(|alias| Some((alias.id()?, alias.operand()))).collect()
}

fn is_cheap(expr: &Expr) -> bool {
    let extracts = ["GetStructField", "GetArrayStructFields", "GetArrayItem", "GetMapValue"].contains(&expr.class());
    expr.is_attribute() || expr.is_constant() || extracts && expr.args().iter().all(is_cheap)
}

fn is_null_intolerant(expr: &Expr) -> bool {
    let passes_null = expr.function().is_some_and(|function| function.flags.contains(Flags::NULL_INTOLERANT));
    expr.is_attribute() || passes_null && expr.args().iter().all(is_null_intolerant)
}

fn columns_where(leaf: &Plan, partition: bool) -> Exprs {
    let described = leaf.output().iter().zip(leaf.relation().map(|table| &table.columns[..]).unwrap_or_default());
    described.filter(|(_, facts)| facts.partition == partition).map(|(column, _)| column.clone()).collect()
}
