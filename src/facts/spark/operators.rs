//! Each operator's statistics: from sizes alone, and from counts where CBO has them.

use super::{Columns, SparkStatistics, Statistics, ceil_product, filter, has_counts, only_nulls};
use crate::plan::readings::{listed_rows, only_moves_rows};
use crate::plan::relation::ColumnStatistics;
use crate::plan::{Expr, JoinType, Op, Plan, View, field, op};

impl SparkStatistics {
    pub(super) fn size_only(&self, plan: &Plan) -> Statistics {
        let Some(child) = plan.children().first() else { return self.leaf(plan) };
        let input = self.of(child);
        let with_rows =
            |rows: f64| Statistics { size: input.size_of(plan.output(), rows), rows: Some(rows), columns: None };
        let by_width = || {
            let width = |plan: &Plan| Statistics::default().row_width(plan.output());
            (input.size * width(plan) / width(child)).floor().max(1.0)
        };
        match plan.view() {
            View::Aggregate(op::Aggregate { keys: [], .. }) => {
                Statistics::counted(plan.output(), 1.0, Columns::default())
            }
            View::Aggregate(_) | View::Project(_) | View::Filter(_) | View::Window(_) => Statistics::sized(by_width()),
            View::Expand(expand) => Statistics::sized(by_width() * expand.projections.len() as f64),
            View::GlobalLimit(op::GlobalLimit { limit, .. }) | View::Tail(op::Tail { limit }) => {
                with_rows(input.rows.unwrap_or(f64::INFINITY).min(limit))
            }
            View::Offset(skip) => with_rows((input.rows.unwrap_or_default() - skip.offset).max(0.0)),
            View::LocalLimit(local) if local.limit == 0.0 => with_rows(0.0),
            View::LocalLimit(_) => Statistics { columns: None, ..input },
            View::Sample(sample) => {
                let part = |whole: f64| ceil_product(whole, sample.fraction());
                Statistics { size: part(input.size).max(1.0), rows: input.rows.map(part), columns: None }
            }
            View::Union(_) => Statistics::sized(self.sizes(plan).sum()),
            View::Join(join) => match join.join_type {
                JoinType::LeftSemi | JoinType::LeftAnti => input,
                JoinType::Inner | JoinType::LeftOuter | JoinType::RightOuter | JoinType::FullOuter
                    if self.unique_sides(plan) != (false, false) =>
                {
                    Statistics::sized(self.sizes(plan).filter(|size| *size > 1.0).sum::<f64>().max(0.0))
                }
                _ => self.product(plan),
            },
            _ if only_moves_rows(plan) => input,
            _ => self.unknown(plan),
        }
    }

    /// Nothing, if a count that the operator needs is missing.
    pub(super) fn cost_based(&self, plan: &Plan) -> Option<Statistics> {
        let input = || plan.child().map(|child| self.of(child));
        match plan.view() {
            View::Project(list) => Some(project(plan, list.columns, &input()?, input()?.rows?)),
            View::Filter(_) => filter::estimate(plan, &input()?),
            View::Aggregate(grouping) => aggregate(plan, &grouping, &input()?),
            View::Join(_) => self.join(plan),
            View::Union(_) => Some(self.union(plan)),
            View::Range(_) => None,
            _ => {
                let relation = plan.relation()?;
                let columns = plan.output().iter().zip(&relation.columns);
                let columns = columns.filter_map(|(attribute, column)| attribute.id().zip(column.catalog));
                let counted = Statistics::counted(plan.output(), relation.catalog_rows?, columns.collect());
                // Only a table of the catalog has its size worked out from its rows.
                let is_table = !plan.is(Op::InMemoryRelation) && !plan.is(Op::LogicalRDD);
                Some(if is_table { counted } else { Statistics { size: relation.size, ..counted } })
            }
        }
    }

    fn leaf(&self, leaf: &Plan) -> Statistics {
        match leaf.view() {
            View::OneRowRelation(_) => Statistics::sized(1.0),
            View::LocalRelation(op::LocalRelation { rows }) => Statistics {
                size: rows * Statistics::default().row_width(leaf.output()),
                rows: Some(rows),
                columns: None,
            },
            View::Range(numbers) => {
                let (rows, range) = (numbers.rows(), Some(numbers.ends()));
                let values = ColumnStatistics { distinct: Some(rows), nulls: Some(0.0), range, width: None };
                let columns = leaf.columns().iter().map(|id| (id, values)).collect();
                Statistics { size: 8.0 * rows, ..Statistics::counted(leaf.output(), rows, columns) }
            }
            _ => {
                let size = leaf.relation().map(|relation| relation.size).or(leaf.get(field::Size));
                Statistics { size: size.unwrap_or(self.default_size), rows: listed_rows(leaf), columns: None }
            }
        }
    }

    fn sizes(&self, plan: &Plan) -> impl Iterator<Item = f64> {
        plan.children().iter().map(|child| self.size(child))
    }

    fn product(&self, plan: &Plan) -> Statistics {
        Statistics::sized(self.sizes(plan).filter(|size| *size > 0.0).product())
    }

    /// Spark has no formula for most operators, and multiplies their inputs.
    fn unknown(&self, plan: &Plan) -> Statistics {
        let rows = plan.children().iter().map(|child| Some(self.rows(child)?.max(1.0)));
        let rows = if self.cost_based { rows.product() } else { None };
        Statistics { size: plan.get(field::Size).unwrap_or_else(|| self.product(plan).size), rows, columns: None }
    }

    fn union(&self, union: &Plan) -> Statistics {
        let rows: Option<f64> = union.children().iter().map(|child| self.rows(child)).sum();
        let merged = |position: usize| {
            let parts = union.children().iter().map(|child| self.of(child).column(child.output().get(position)?));
            parts.collect::<Option<Vec<_>>>()?.into_iter().reduce(|a, b| ColumnStatistics {
                distinct: a.distinct.zip(b.distinct).map(|(a, b)| a.max(b).min(rows.unwrap_or(f64::INFINITY))),
                nulls: a.nulls.zip(b.nulls).map(|(a, b)| a + b),
                range: a.range.zip(b.range).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))),
                width: None,
            })
        };
        let columns = union.output().iter().enumerate().filter_map(|(at, column)| column.id().zip(merged(at)));
        Statistics { size: self.sizes(union).sum(), rows, columns: Some(columns.collect::<Columns>().into()) }
    }
}

fn project(plan: &Plan, list: &[Expr], input: &Statistics, rows: f64) -> Statistics {
    let facts = |value: &Expr| match value.as_literal() {
        Some(_) if value.literal_text().is_none() => Some(only_nulls(value.data_type(), rows)),
        Some(_) => {
            let range = value.position().map(|at| (at, at));
            Some(ColumnStatistics { distinct: Some(1.0), range, ..only_nulls(value.data_type(), 0.0) })
        }
        None => input.column(value),
    };
    let columns = list.iter().filter_map(|column| column.id().zip(facts(column.operand())));
    Statistics::counted(plan.output(), rows, columns.collect())
}

fn aggregate(plan: &Plan, grouping: &op::Aggregate, input: &Statistics) -> Option<Statistics> {
    let values = |key: &Expr| {
        let column = input.column(key).filter(has_counts)?;
        Some(column.distinct? + column.nulls?.min(1.0))
    };
    let (keys, input_rows) = (grouping.keys, input.rows?);
    let groups: f64 = keys.iter().map(values).product::<Option<f64>>()?;
    Some(project(plan, grouping.results, input, if keys.is_empty() { 1.0 } else { groups.min(input_rows) }))
}
