//! The facts about a table that planning reads. None of them is a row, or a string taken from one.
//!
//! All are estimates but for [`Relation::proven`]. The `flagged` fields are read only by [`Relation::migrate`].

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::proven::Proven;
use super::{Expr, Name, digest};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Relation {
    /// As Spark prints it, such as `spark_catalog.default.orders`. Empty for a path read directly.
    pub name: Name,
    /// Equal, within one query, for relations that Spark holds to give the same result.
    pub identity: u32,
    /// As Spark prints it: `parquet`, `csv`, `JDBCRelation(orders) [numPartitions=1]`.
    pub format: Name,
    /// Spark's `sizeInBytes` when CBO is off.
    pub size: f64,
    /// The row count in Spark's catalog, after `ANALYZE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub catalog_rows: Option<f64>,
    /// The row count found in the files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proven: Option<Proven>,
    /// Whether the way in which it is read can change its rows: it has metadata columns, it skips bad files, or its
    /// format is not Spark's own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub irregular: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_groups: Option<f64>,
    /// What a sample of the rows says about the query's own filters and keys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub slices: Vec<Slice>,
    /// One for each attribute of the leaf's output, in the same order.
    pub columns: Vec<Column>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buckets: Option<Buckets>,
    /// The files that a scan reads, after pruning by the query's constant partition filters.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<DataFile>,
    pub splittable: bool,
    /// Whether a scan can put out column batches.
    pub columnar: bool,
    /// Further text that a scan prints, such as `Location`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub details: BTreeMap<Name, Name>,
    #[serde(rename = "rows_proven", skip_serializing)]
    pub flagged_rows: bool,
    #[serde(rename = "keys", skip_serializing)]
    pub flagged_keys: Vec<Vec<usize>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Column {
    pub name: Name,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partition: bool,
    /// From Spark's catalog, after `ANALYZE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub catalog: Option<ColumnStatistics>,
    /// From footers and samples of the files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gathered: Option<Gathered>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ColumnStatistics {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distinct: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nulls: Option<f64>,
    /// The least and the greatest value of a numeric, date or time column, as [`super::Expr::as_number`] places them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<(f64, f64)>,
    /// The average bytes of a value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<f64>,
}

/// What the files say about a column.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Gathered {
    pub values: ColumnStatistics,
    /// Whether its values rise from each row to the next.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ascending: bool,
    /// The compressed bytes that a scan of this column reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<f64>,
    /// The part of the range that an average row group spans. Near 0, a filter skips most row groups.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spread: Option<f64>,
    #[serde(rename = "proven", skip_serializing)]
    pub flagged_values: bool,
    #[serde(rename = "unique", skip_serializing)]
    pub flagged_unique: bool,
}

/// Counts over the sampled rows that pass some conditions. Columns are positions in [`Relation::columns`].
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Slice {
    /// A digest of each condition. With none, the slice is the whole table.
    pub conditions: Vec<u64>,
    pub sampled: f64,
    pub passed: f64,
    /// The distinct values of sets of columns, scaled from the sample to the table.
    pub distinct: Vec<(Vec<usize>, f64)>,
    /// The ranges of join keys, where the sample is the whole table.
    pub ranges: Vec<(usize, (f64, f64))>,
    #[serde(rename = "exact", skip_serializing)]
    pub flagged: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Buckets {
    pub count: u32,
    pub columns: Vec<Name>,
    pub sorted_by: Vec<Name>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DataFile {
    pub bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bucket: Option<u32>,
    /// In a partitioned Hive table, the number of its partition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<u32>,
    /// Known only for a table that Plansmith has listed itself, and never stored.
    #[serde(skip)]
    pub listed: Option<Arc<Listed>>,
}

#[derive(Debug)]
pub struct Listed {
    pub path: String,
    pub bytes: u64,
    pub modified: i64,
    /// A literal for each partition column.
    pub partition: Vec<Expr>,
}

impl DataFile {
    pub fn total(files: &[Self]) -> u64 {
        files.iter().fold(0, |total, file| total.saturating_add(file.bytes))
    }
}

impl Relation {
    /// Spark's size for a table whose size it does not know.
    pub const UNKNOWN_SIZE: f64 = i64::MAX as f64;

    /// What is left after pruning partitions. Spark then sizes a table of its catalog by those files.
    pub fn with_only(&self, files: Vec<DataFile>) -> Self {
        let listed = || files.iter().filter_map(|file| file.listed.as_ref());
        let identity = listed().fold(digest(self.identity), |so_far, file| digest((so_far, &file.path))) as u32;
        let size = if self.name.is_empty() { self.size } else { files.iter().map(|file| file.bytes as f64).sum() };
        let identity = if files.len() == self.files.len() && size == self.size { self.identity } else { identity };
        Self { identity, size, files, ..self.clone() }
    }

    /// Whether a user may call it `table`: its name or a suffix of it, in any letter case.
    pub fn is_called(&self, table: &str) -> bool {
        let mut parts = self.name.rsplit('.');
        table.rsplit('.').all(|part| parts.next().is_some_and(|own| own.eq_ignore_ascii_case(part)))
    }

    /// The bytes of its files that a scan of some columns reads. Only Parquet and ORC let it skip the others.
    pub fn bytes_of(&self, is_read: impl Fn(&str) -> bool) -> f64 {
        let all = if self.files.is_empty() { self.size } else { DataFile::total(&self.files) as f64 };
        if !["parquet", "orc"].iter().any(|format| self.format.eq_ignore_ascii_case(format)) {
            return all;
        }
        let read = self.columns.iter().filter(|column| !column.partition && is_read(&column.name));
        read.map(|column| column.gathered.and_then(|found| found.bytes).unwrap_or(all / self.columns.len() as f64))
            .sum()
    }

    /// The last part of its name.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }
}

impl PartialEq for Relation {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}
