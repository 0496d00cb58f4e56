//! `--scale`: the facts that tables would have if they grew.

use std::str::FromStr;
use std::sync::Arc;

use crate::plan::proven::{Extremes, Proven};
use crate::plan::relation::{ColumnStatistics, DataFile};
use crate::plan::{Builder, Plan, Relation};
use crate::source::Problem;

/// A column with at least this share of distinct values is taken for a key, which gains values as its table grows.
const KEY_SHARE: f64 = 0.1;

/// `FACTOR` for every table, or `TABLE=FACTOR` for one.
#[derive(Debug, Clone)]
pub struct Growth {
    table: Option<String>,
    factor: f64,
}

impl FromStr for Growth {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let (table, factor) =
            text.split_once('=').map_or((None, text), |(table, factor)| (Some(table.trim().to_owned()), factor));
        let factor = factor.trim().parse().ok().filter(|factor| (1e-9..=1e9).contains(factor));
        factor
            .map(|factor| Self { table, factor })
            .ok_or_else(|| Problem::new("expected a factor between 1e-9 and 1e9, or TABLE=FACTOR"))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Scale(pub Vec<Growth>);

impl Scale {
    pub fn apply(&self, plan: &Plan, builder: &impl Builder, grow: impl Fn(&Arc<Relation>) -> Arc<Relation>) -> Plan {
        if self.0.is_empty() { plan.clone() } else { builder.map_relations(plan, &grow) }
    }

    fn grown(&self, relation: &Arc<Relation>, grow: impl FnOnce(&mut Relation, f64)) -> Arc<Relation> {
        let own = self.0.iter().rfind(|growth| growth.table.as_ref().is_some_and(|table| relation.is_called(table)));
        let is_stored = !relation.columns.is_empty() && !relation.format.is_empty();
        let mut relation = relation.clone();
        if let Some(growth) = own.or(self.0.iter().rfind(|growth| growth.table.is_none())).filter(|_| is_stored) {
            grow(Arc::make_mut(&mut relation), growth.factor);
        }
        relation
    }

    /// Scales the bytes, which Spark's optimizer reads.
    pub fn size_of(&self, relation: &Arc<Relation>) -> Arc<Relation> {
        self.grown(relation, |relation, factor| {
            if relation.size < Relation::UNKNOWN_SIZE {
                relation.size = (relation.size * factor).ceil();
            }
            let grow = |file: &mut DataFile| file.bytes = (file.bytes as f64 * factor).ceil() as u64;
            relation.files.iter_mut().for_each(grow);
        })
    }

    /// Scales the counts, once they have been gathered from the files as they are.
    pub fn counts_of(&self, relation: &Arc<Relation>) -> Arc<Relation> {
        self.grown(relation, |relation, factor| {
            let rows = relation.rows.or(relation.catalog_rows).unwrap_or(f64::INFINITY);
            let grow = |count: &mut Option<f64>| *count = count.map(|count| (count * factor).ceil());
            let distinct = |count: f64| {
                if count >= KEY_SHARE * rows { (count * factor).ceil() } else { count.min((rows * factor).ceil()) }
            };
            let grow_values = |values: &mut ColumnStatistics| {
                grow(&mut values.nulls);
                if values.distinct.is_some_and(|count| distinct(count) > count) {
                    values.range =
                        values.range.map(|(least, greatest)| (least, least + (greatest - least + 1.0) * factor));
                }
                values.distinct = values.distinct.map(distinct);
            };
            if let Some(proven) = &mut relation.proven {
                let is_key = |position: usize| {
                    let count = relation.columns.get(position).and_then(|column| column.gathered?.values.distinct);
                    count.is_some_and(|count| distinct(count) > count)
                };
                grow_proven(proven, factor, is_key);
            }
            for column in &mut relation.columns {
                column.catalog.iter_mut().for_each(grow_values);
                if let Some(gathered) = &mut column.gathered {
                    grow_values(&mut gathered.values);
                    grow(&mut gathered.bytes);
                }
            }
            for slice in &mut relation.slices {
                slice.distinct.iter_mut().for_each(|(_, count)| *count = distinct(*count));
                slice.ranges.clear();
            }
            [&mut relation.rows, &mut relation.catalog_rows, &mut relation.row_groups].into_iter().for_each(grow);
        })
    }
}

/// What would be certain of the grown table. A key's values would reach further.
fn grow_proven(proven: &mut Proven, factor: f64, is_key: impl Fn(usize) -> bool) {
    let grown = |count: u64| (count as f64 * factor).ceil() as u64;
    proven.rows = grown(proven.rows);
    for (position, column) in &mut proven.columns {
        column.bytes = column.bytes.map(grown);
        if let Some(Extremes(least, greatest, _)) = column.bounds.as_mut().filter(|_| is_key(*position)) {
            *greatest = least.saturating_add_unsigned(grown(greatest.abs_diff(*least).saturating_add(1)));
        }
    }
    for selection in &mut proven.selections {
        selection.rows = grown(selection.rows);
        selection.bounds.clear();
    }
}
