//! Statistics with no `ANALYZE`: from Parquet footers, dictionaries and small samples.
//!
//! Gathering never fails. A table that cannot be read is left without statistics, and is then judged by its bytes.

mod cache;
mod cell;
mod distinct;
mod evaluate;
mod footers;
mod sample;
mod storage;
mod table;
mod usage;

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use cache::DiskCache;
pub use evaluate::condition_digest;
use indexmap::IndexMap;
pub use storage::{File, LocalFiles, Storage};
use table::{Inquiry, Table};

use crate::plan::file::PlanFile;
use crate::plan::{Builder, Plan, Relation};

/// The most tables whose samples are held in memory.
const HELD_TABLES: usize = 24;

/// Finds statistics, and remembers them by the path, length and time of each of a table's files.
pub struct Gatherer {
    disk: DiskCache,
    /// The most recently used is last.
    held: IndexMap<u64, Table>,
}

/// Each relation of a plan, and a copy of it with statistics.
type Described = Vec<(Arc<Relation>, Arc<Relation>)>;

impl Default for Gatherer {
    /// Caches in the user's own cache folder.
    fn default() -> Self {
        Self::new(crate::source::cache_folder("statistics"))
    }
}

impl Gatherer {
    pub fn new(cache_folder: Option<PathBuf>) -> Self {
        Self { disk: DiskCache(cache_folder), held: IndexMap::new() }
    }

    /// The same optimized plan, with statistics for each table that `files` lists.
    pub fn gather(
        &mut self,
        plan: &Plan,
        builder: &impl Builder,
        storage: &mut impl Storage,
        files: impl Fn(&Relation) -> Vec<File>,
    ) -> Plan {
        let described = self.describe(plan, storage, files);
        builder.map_relations(plan, &|relation| replacement(relation, &described))
    }

    /// Adds statistics to a plan file. `listings` has the files of each of its relations.
    pub fn gather_file(
        &mut self,
        file: &mut PlanFile,
        builder: &impl Builder,
        storage: &mut impl Storage,
        listings: &[Vec<File>],
    ) {
        let Ok(plan) = file.bind(builder) else { return };
        let files = |relation: &Relation| {
            let position = file.relations.iter().position(|listed| std::ptr::eq(&**listed, relation));
            position.and_then(|position| listings.get(position)).cloned().unwrap_or_default()
        };
        let described = self.describe(&plan, storage, files);
        file.relations.iter_mut().for_each(|relation| *relation = replacement(relation, &described));
    }

    fn describe(
        &mut self,
        plan: &Plan,
        storage: &mut impl Storage,
        files: impl Fn(&Relation) -> Vec<File>,
    ) -> Described {
        let mut described = Vec::new();
        for usage in usage::survey(plan) {
            let files = files(&usage.relation);
            if files.is_empty() {
                continue;
            }
            let schema = usage.relation.columns.iter().zip(&usage.attributes);
            let key =
                stable_digest((&files, Vec::from_iter(schema.map(|(column, own)| (&column.name, own.data_type())))));
            let mut table = self.held.shift_remove(&key).unwrap_or_else(|| Table::knowing(self.disk.load(key)));
            let relation = Inquiry { table: &mut table, usage: &usage, files: &files, storage }.answer();
            described.push((usage.relation, Arc::new(relation)));
            if !table.damaged {
                if std::mem::take(&mut table.grown) {
                    self.disk.save(key, &table.findings);
                }
                self.held.insert(key, table);
                self.held.drain(..self.held.len().saturating_sub(HELD_TABLES));
            }
        }
        described
    }
}

/// A digest that is the same in every process.
fn stable_digest(value: impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn replacement(relation: &Arc<Relation>, described: &Described) -> Arc<Relation> {
    described.iter().find(|(old, _)| Arc::ptr_eq(old, relation)).map_or(relation, |(_, new)| new).clone()
}
