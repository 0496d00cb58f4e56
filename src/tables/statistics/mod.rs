//! Statistics with no `ANALYZE`: from Parquet footers, dictionaries and small samples.
//!
//! Gathering never fails. A table that cannot be read is left without statistics, and is then judged by its bytes.

mod agreement;
mod cache;
mod cell;
mod distinct;
mod evaluate;
mod footers;
mod proving;
mod sample;
mod storage;
mod table;
mod usage;

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

pub use agreement::Reader;
use cache::DiskCache;
use indexmap::IndexMap;
use itertools::Itertools;
pub use storage::{File, LocalFiles, Part, Storage, Version};
use table::{Inquiry, Table};
use usage::Usage;

use crate::plan::{Builder, Plan, Relation};

/// The most tables whose samples are held in memory.
const HELD_TABLES: usize = 24;
/// Where files have no versions, a table of up to this many bytes is known by a digest of them all.
const DIGESTED_WHOLE: u64 = 8 << 20;

/// The files that a scan reads, and how.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default)]
pub struct Listing {
    pub files: Vec<File>,
    pub reader: Reader,
}

/// Finds statistics, and remembers them for as long as a table's files stay the same.
pub struct Gatherer {
    disk: DiskCache,
    /// The most recently used is last.
    held: IndexMap<u64, Table>,
}

/// Each relation of a plan, and a copy of it with statistics.
pub struct Described(Vec<(Arc<Relation>, Arc<Relation>)>);

impl Described {
    pub fn of(&self, relation: &Arc<Relation>) -> Arc<Relation> {
        self.0.iter().find(|(old, _)| Arc::ptr_eq(old, relation)).map_or(relation, |(_, new)| new).clone()
    }
}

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

    /// The same optimized plan, with statistics for each table that has files.
    pub fn gather(
        &mut self,
        plan: &Plan,
        builder: &impl Builder,
        storage: &mut impl Storage,
        listing: impl Fn(&Relation) -> Listing,
    ) -> Plan {
        let described = self.describe(plan, storage, listing);
        builder.map_relations(plan, &|relation| described.of(relation))
    }

    pub fn describe(
        &mut self,
        plan: &Plan,
        storage: &mut impl Storage,
        listing: impl Fn(&Relation) -> Listing,
    ) -> Described {
        let listed = usage::survey(plan).into_iter().map(|usage| (listing(&usage.relation), usage));
        let tables = listed.filter(|(listing, _)| !listing.files.is_empty()).collect_vec();
        let asked = tables.iter().map(|(listing, usage)| version_parts(listing, usage)).collect_vec();
        let all = asked.concat();
        let mut versions = if all.is_empty() { Vec::new() } else { storage.versions(&all) }.into_iter();
        let describe = |((listing, usage), asked): (&(Listing, Usage), &Vec<Part>)| {
            let own: Option<Vec<_>> = versions.by_ref().take(asked.len()).collect_vec().into_iter().collect();
            // Spark reads a file only as far as the length that it listed.
            let as_listed =
                |own: &Vec<Version>| own.iter().map(|now| now.bytes).eq(listing.files.iter().map(|file| file.bytes));
            (usage.relation.clone(), Arc::new(self.inquire(usage, listing, own.filter(as_listed), storage)))
        };
        Described(tables.iter().zip(&asked).map(describe).collect())
    }

    fn inquire(
        &mut self,
        usage: &Usage,
        listing: &Listing,
        versions: Option<Vec<Version>>,
        storage: &mut impl Storage,
    ) -> Relation {
        let Listing { files, reader } = listing;
        let schema = usage.relation.columns.iter().zip(&usage.attributes);
        let schema = schema.map(|(column, own)| (&column.name, column.partition, own.data_type())).collect_vec();
        let key = stable_digest((files, &versions, schema, reader.case_sensitive));
        let partly = |version: &Version| if version.vouched < version.bytes { version.vouched } else { u64::MAX };
        let vouched = versions.and_then(|versions| versions.iter().map(partly).min());
        let mut table = self.held.shift_remove(&key).unwrap_or_else(|| Table::knowing(self.disk.load(key)));
        let known = table.findings.count();
        let relation = Inquiry { table: &mut table, usage, files, reader, vouched, storage }.answer();
        if !table.damaged {
            if table.findings.count() > known {
                self.disk.save(key, &table.findings);
            }
            self.held.insert(key, table);
            self.held.drain(..self.held.len().saturating_sub(HELD_TABLES));
        }
        relation
    }
}

/// What to ask the versions of. That is nothing for a table of which nothing could be proven.
fn version_parts<'a>(listing: &'a Listing, usage: &Usage) -> Vec<Part<'a>> {
    let Listing { files, reader } = listing;
    if usage.is_ambiguous || files.len() > footers::READ_ALL || !reader.reads_plainly(&usage.relation) {
        return Vec::new();
    }
    let is_small = files.iter().map(|file| file.bytes).sum::<u64>() <= DIGESTED_WHOLE;
    files.iter().map(|file| file.end(if is_small { file.bytes } else { footers::TAIL_BYTES })).collect()
}

/// A digest that is the same in every process.
fn stable_digest(value: impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    value.hash(&mut hasher);
    hasher.finish()
}
