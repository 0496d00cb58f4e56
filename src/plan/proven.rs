//! What is certain about the rows that Spark's scan of a table returns. Every number here is exact.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Relation;

/// Columns are positions in [`Relation::columns`].
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Proven {
    pub rows: u64,
    /// The columns that Spark reads just as they were written, and whose footers can be believed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub columns: BTreeMap<usize, ProvenColumn>,
    /// Sets of columns that hold no null, and on which no two rows agree.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<Vec<usize>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub selections: Vec<Selection>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ProvenColumn {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_nulls: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bounds: Option<Extremes>,
    /// The most bytes that one text can have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub longest: Option<u64>,
    /// The most bytes that all its texts can have together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}

/// The digits of a least and a greatest value, and how many of them follow the point. A date counts days from 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extremes(pub i64, pub i64, pub u8);

/// The rows that pass some conditions, found by testing every row.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// A digest of each condition.
    pub conditions: Vec<u64>,
    pub rows: u64,
    /// Of the join keys among those rows.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub bounds: BTreeMap<usize, Extremes>,
}

/// Up to here, every whole number is a float.
pub const EXACT_IN_A_FLOAT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

impl Extremes {
    /// The whole numbers around a range, unless it reaches where floats skip some.
    pub fn around((low, high): (f64, f64)) -> Option<Self> {
        let is_exact = -EXACT_IN_A_FLOAT < low && low <= high && high < EXACT_IN_A_FLOAT;
        is_exact.then(|| Self(low.floor() as i64, high.ceil() as i64, 0))
    }
}

impl Relation {
    /// Release 0.1.0 stored a proof as a flag on an estimate. This moves each to [`Relation::proven`].
    pub fn migrate(&mut self) {
        let Some(rows) = self.rows.filter(|_| self.flagged_rows) else { return };
        let mut proven =
            Proven { rows: rows as u64, keys: std::mem::take(&mut self.flagged_keys), ..Proven::default() };
        for (position, column) in self.columns.iter().enumerate() {
            let Some(found) = column.gathered else { continue };
            proven.keys.extend(found.flagged_unique.then(|| vec![position]));
            let (no_nulls, bounds) = (found.values.nulls == Some(0.0), found.values.range.and_then(Extremes::around));
            let column = ProvenColumn { no_nulls, bounds, ..ProvenColumn::default() };
            proven.columns.extend(found.flagged_values.then_some((position, column)));
        }
        for slice in self.slices.iter().filter(|slice| slice.flagged && !slice.conditions.is_empty()) {
            let ranges = slice.ranges.iter().filter(|(position, _)| proven.columns.contains_key(position));
            let bounds = ranges.filter_map(|(position, range)| Some((*position, Extremes::around(*range)?))).collect();
            proven.selections.push(Selection {
                conditions: slice.conditions.clone(),
                rows: slice.passed as u64,
                bounds,
            });
        }
        self.proven = Some(proven);
    }
}
