//! Our own estimates, for logical plans and for tables.

use super::functions;
use crate::builtins::Context;
use crate::plan::relation::DataFile;
use crate::plan::{Expr, Plan, Relation};
use crate::profile::splits;

functions!(
    /// The rows that a logical plan is expected to have. Dynamic pruning and Bloom filters do not lower it.
    fn estimated_rows(cx: &Context, plan: &Plan) -> f64 {
        cx.facts.estimate(plan).rows
    }

    /// The bytes of an average row of a logical plan.
    fn row_width(cx: &Context, plan: &Plan) -> f64 {
        cx.facts.estimate(plan).width
    }

    /// From 0 to 1. The true rows are likely between the estimate times this and the estimate divided by it.
    fn confidence(cx: &Context, plan: &Plan) -> f64 {
        cx.facts.estimate(plan).confidence()
    }

    /// The distinct combinations of `keys` that a logical plan is expected to have.
    fn groups(cx: &Context, plan: &Plan, keys: &[Expr]) -> f64 {
        cx.facts.estimator().groups(plan, keys)
    }

    /// The fraction of a logical plan's rows that pass a condition, dynamic pruning and Bloom filters included.
    fn selectivity(cx: &Context, plan: &Plan, condition: &Expr) -> f64 {
        cx.facts.estimator().selectivity(plan, condition)
    }

    /// The tasks of a scan that ignores the table's buckets.
    fn scan_tasks(cx: &Context, relation: &Relation, split_bytes: Option<f64>) -> f64 {
        splits::task_count(relation, split_bytes.map(|bytes| bytes as u64), &cx.settings) as f64
    }

    /// The part of a table that the busiest task of such a scan reads.
    fn busiest_share(cx: &Context, relation: &Relation, split_bytes: Option<f64>) -> f64 {
        splits::busiest_share(relation, split_bytes.map(|bytes| bytes as u64), &cx.settings)
    }

    /// The bytes of a table's files.
    fn file_bytes(relation: &Relation) -> f64 {
        DataFile::total(&relation.files) as f64
    }

    /// The row groups of a Parquet table. It is 0 for any other, and if they were not counted.
    fn row_groups(relation: &Relation) -> f64 {
        relation.row_groups.unwrap_or_default()
    }

    /// The bytes that Spark shares out among a scan's tasks: those of the files, and a cost for opening each.
    fn packed_bytes(cx: &Context, relation: &Relation) -> f64 {
        splits::packed_bytes(relation, &cx.settings) as f64
    }

    /// The bytes of a table's files that a scan of these columns reads.
    fn scan_bytes(relation: &Relation, columns: &[Expr]) -> f64 {
        relation.bytes_of(|name| columns.iter().filter_map(Expr::name).any(|read| read.eq_ignore_ascii_case(name)))
    }
);
