//! What has been found out about a table, kept on disk for as long as its files stay the same.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::stable_digest;
use crate::plan::proven::{ProvenColumn, Selection};
use crate::plan::relation::{Gathered, Slice};
use crate::source::{create_private_folder, write_atomically};

/// Raise it whenever a statistic comes to be worked out differently.
const VERSION: u32 = 6;
const MOST_TABLES: usize = 4000;
const MOST_SLICES: usize = 500;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Findings {
    pub size: Option<Size>,
    pub columns: BTreeMap<usize, ColumnFindings>,
    /// By a digest of what was asked.
    pub slices: BTreeMap<u64, Slice>,
    /// Whether a set of columns is a key, by a digest of their positions.
    pub keys: BTreeMap<u64, bool>,
    /// None for a column of which nothing can be proven.
    pub proven_columns: BTreeMap<usize, Option<ProvenColumn>>,
    /// By a digest of what was asked.
    pub selections: BTreeMap<u64, Selection>,
}

impl Findings {
    /// None is ever changed or removed, so this rises whenever there is something to save.
    pub fn count(&self) -> usize {
        let Self { size, columns, slices, keys, proven_columns, selections } = self;
        size.iter().len() + columns.len() + slices.len() + keys.len() + proven_columns.len() + selections.len()
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Size {
    pub rows: f64,
    pub row_groups: f64,
    /// If every footer was read.
    pub exact_rows: Option<u64>,
    pub longest_footer: u64,
    /// Whether the sample holds every row.
    pub is_read_whole: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct ColumnFindings {
    pub gathered: Gathered,
    /// Whether the sample shows how many values the column has.
    pub countable: bool,
    /// Whether the sample shows how many rows pass a test of the column.
    pub testable: bool,
}

/// A folder that only its owner can read. The cache only saves time, so its failures are ignored.
///
/// An entry is a checksum of its table's key and of its findings, a line break, and those findings.
pub(super) struct DiskCache(pub Option<PathBuf>);

impl DiskCache {
    fn path(&self, table: u64) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(format!("{table:016x}-{VERSION}.json")))
    }

    pub fn load(&self, table: u64) -> Findings {
        let load = || {
            let entry = fs::read_to_string(self.path(table)?).ok()?;
            let (_, text) = entry.split_once('\n').filter(|(sum, text)| *sum == checksum(table, text))?;
            serde_json::from_str(text).ok()
        };
        load()
            .filter(|found: &Findings| found.slices.len().max(found.selections.len()) <= MOST_SLICES)
            .unwrap_or_default()
    }

    pub fn save(&self, table: u64, findings: &Findings) -> Option<()> {
        let (folder, path) = (self.0.as_ref()?, self.path(table)?);
        create_private_folder(folder).ok()?;
        if !path.exists() {
            make_room(folder);
        }
        let text = serde_json::to_string(findings).ok()?;
        write_atomically(&path, format!("{}\n{text}", checksum(table, &text))).ok()
    }
}

fn checksum(table: u64, text: &str) -> String {
    format!("{:016x}", stable_digest((table, text)))
}

fn make_room(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().collect_vec();
    if entries.len() >= MOST_TABLES {
        let by_age =
            entries.iter().sorted_by_cached_key(|entry| entry.metadata().and_then(|file| file.modified()).ok());
        by_age.take(MOST_TABLES / 2).for_each(|entry| drop(fs::remove_file(entry.path())));
    }
}
