//! What has been found out about a table, kept on disk for as long as its files stay the same.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::plan::relation::{Gathered, Slice};
use crate::source::{create_private_folder, write_atomically};

/// Raise it whenever a statistic comes to be worked out differently.
const VERSION: u32 = 5;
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
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Size {
    pub rows: f64,
    pub proven: bool,
    pub row_groups: f64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct ColumnFindings {
    pub gathered: Gathered,
    /// Whether the sample shows how many values the column has.
    pub countable: bool,
    /// Whether the sample shows how many rows pass a test of the column.
    pub testable: bool,
    /// Whether it is an integer column that looks unique, and has yet to be read whole.
    pub maybe_unique: bool,
}

/// A folder that only its owner can read. The cache only saves time, so its failures are ignored.
pub(super) struct DiskCache(pub Option<PathBuf>);

impl DiskCache {
    fn path(&self, table: u64) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(format!("{table:016x}-{VERSION}.json")))
    }

    pub fn load(&self, table: u64) -> Findings {
        let load = || serde_json::from_slice(&fs::read(self.path(table)?).ok()?).ok();
        load().filter(|findings: &Findings| findings.slices.len() <= MOST_SLICES).unwrap_or_default()
    }

    pub fn save(&self, table: u64, findings: &Findings) -> Option<()> {
        let (folder, path) = (self.0.as_ref()?, self.path(table)?);
        create_private_folder(folder).ok()?;
        if !path.exists() {
            make_room(folder);
        }
        write_atomically(&path, serde_json::to_vec(findings).ok()?).ok()
    }
}

fn make_room(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().collect_vec();
    if entries.len() >= MOST_TABLES {
        let by_age =
            entries.iter().sorted_by_cached_key(|entry| entry.metadata().and_then(|file| file.modified()).ok());
        by_age.take(MOST_TABLES / 2).for_each(|entry| drop(fs::remove_file(entry.path())));
    }
}
