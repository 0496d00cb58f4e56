//! Spark's own statistics, with its rounding. They are often far from the truth, but they decide Spark's plan.

mod filter;
mod join;
mod keys;
mod operators;

use std::rc::Rc;

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use foldhash::HashMap;

use crate::plan::readings::{listed_rows, only_moves_rows};
use crate::plan::relation::ColumnStatistics;
use crate::plan::{DataType, Expr, ExprId, JoinType, PerPlan, Plan, View, op};
use crate::profile::Settings;

/// Spark's `stats`, `maxRows` and `distinctKeys` for the logical plans of one query.
pub struct SparkStatistics {
    cost_based: bool,
    /// For a leaf whose size is unknown.
    default_size: f64,
    statistics: PerPlan<Statistics>,
    keys: PerPlan<keys::DistinctKeys>,
}

type Columns = HashMap<ExprId, ColumnStatistics>;

#[derive(Clone, Default)]
struct Statistics {
    size: f64,
    rows: Option<f64>,
    columns: Option<Rc<Columns>>,
}

impl SparkStatistics {
    pub fn new(settings: &Settings) -> Self {
        Self {
            cost_based: settings.flag("spark.sql.cbo.enabled"),
            default_size: settings.number("spark.sql.defaultSizeInBytes"),
            statistics: PerPlan::default(),
            keys: PerPlan::default(),
        }
    }

    /// Spark's `sizeInBytes`.
    pub fn size(&self, plan: &Plan) -> f64 {
        self.of(plan).size
    }

    /// Spark's `rowCount`. With CBO off, few operators have one.
    pub fn rows(&self, plan: &Plan) -> Option<f64> {
        self.of(plan).rows
    }

    /// Spark's `maxRows`: a bound that follows from the query alone.
    pub fn max_rows(&self, plan: &Plan) -> Option<f64> {
        let of_child = || self.max_rows(plan.children().first()?);
        let bound = match plan.view() {
            View::OneRowRelation(_) => Some(1.0),
            View::LocalRelation(_) | View::Range(_) => listed_rows(plan),
            View::GlobalLimit(op::GlobalLimit { limit, .. }) | View::Tail(op::Tail { limit }) => Some(limit),
            View::Offset(skip) => Some((of_child()? - skip.offset).max(0.0)),
            View::Aggregate(op::Aggregate { keys: [], .. }) => Some(1.0),
            View::Filter(filter) if *filter.condition == Expr::boolean(false) => Some(0.0),
            View::Expand(expand) => Some(of_child()? * expand.projections.len() as f64),
            View::Union(_) => plan.children().iter().map(|child| self.max_rows(child)).sum(),
            View::Join(join) => self.max_join_rows(&join),
            View::Aggregate(_) | View::ReturnAnswer(_) => of_child(),
            _ if keeps_rows_apart(plan) => of_child(),
            _ => None,
        };
        bound.filter(|bound| *bound <= i64::MAX as f64)
    }

    fn max_join_rows(&self, join: &op::Join) -> Option<f64> {
        let (join_type, left) = (join.join_type, self.max_rows(join.left)?);
        if matches!(join_type, JoinType::LeftSemi | JoinType::LeftAnti) {
            return Some(left);
        }
        let right = self.max_rows(join.right)?;
        let unmatched = match join_type {
            JoinType::LeftOuter | JoinType::LeftSingle => left,
            JoinType::RightOuter => right,
            JoinType::FullOuter => left + right,
            JoinType::Existence => return None,
            _ => 0.0,
        };
        Some(unmatched.max(left * right))
    }

    fn of(&self, plan: &Plan) -> Statistics {
        self.statistics.of(plan, || {
            let counted = if self.cost_based { self.cost_based(plan) } else { None };
            let statistics = counted.unwrap_or_else(|| self.size_only(plan));
            Statistics { size: statistics.size.min(f64::MAX), ..statistics }
        })
    }
}

/// Whether each output row is a different input row.
fn keeps_rows_apart(plan: &Plan) -> bool {
    match plan.view() {
        View::Sample(sample) => !sample.with_replacement,
        View::Project(_) | View::Filter(_) | View::Window(_) | View::WindowGroupLimit(_) => true,
        _ => only_moves_rows(plan),
    }
}

impl Statistics {
    fn sized(size: f64) -> Self {
        Self { size, ..Self::default() }
    }

    fn counted(output: &[Expr], rows: f64, columns: Columns) -> Self {
        let unsized_rows = Self { size: 0.0, rows: Some(rows), columns: Some(Rc::new(columns)) };
        Self { size: unsized_rows.size_of(output, rows), ..unsized_rows }
    }

    fn column(&self, column: &Expr) -> Option<ColumnStatistics> {
        self.columns.as_ref()?.get(&column.id().filter(|_| column.is_attribute())?).copied()
    }

    fn all_columns(&self) -> Columns {
        self.columns.as_deref().cloned().unwrap_or_default()
    }

    fn row_width(&self, output: &[Expr]) -> f64 {
        let width = |column: &Expr| match self.column(column).and_then(|known| known.width) {
            Some(width) if *column.data_type() == DataType::String => width + 12.0,
            Some(width) => width,
            None => column.data_type().default_size().into(),
        };
        8.0 + output.iter().map(width).sum::<f64>()
    }

    fn size_of(&self, output: &[Expr], rows: f64) -> f64 {
        if rows > 0.0 { rows * self.row_width(output) } else { 1.0 }
    }
}

/// A column's counts when its rows go from `before` to `after`. Spark scales the `old` counts, not the `updated` ones.
fn rescale(old: ColumnStatistics, updated: ColumnStatistics, before: f64, after: f64) -> ColumnStatistics {
    let scale = |old: Option<f64>, updated: Option<f64>| match (old, updated) {
        (Some(old), Some(updated)) if updated > 1.0 && after < before => Some((old * after / before).ceil()),
        _ => updated,
    };
    ColumnStatistics {
        distinct: scale(old.distinct, updated.distinct),
        nulls: scale(old.nulls, updated.nulls),
        ..updated
    }
}

/// Rounds a product up. Spark multiplies in decimal, where 150000 × (1 / 150000) is a little over 1.
fn ceil_product(count: f64, fraction: f64) -> f64 {
    let decimal = |number: f64| number.to_string().parse::<BigDecimal>().ok();
    let exact = || (decimal(count)? * decimal(fraction)?).with_scale_round(0, RoundingMode::Ceiling).to_f64();
    exact().unwrap_or(count)
}

fn has_counts(column: &ColumnStatistics) -> bool {
    column.distinct.is_some() && column.nulls.is_some()
}

fn only_nulls(data_type: &DataType, rows: f64) -> ColumnStatistics {
    let width = Some(data_type.default_size().into());
    ColumnStatistics { distinct: Some(0.0), nulls: Some(rows), range: None, width }
}
