//! Finds what is certain about a table, where [`super::agreement`] allows it.

use std::collections::BTreeMap;

use itertools::Itertools;
use parquet::basic::Encoding;
use parquet::file::metadata::ColumnChunkMetaData;

use super::agreement::{Needs, to_read_unchanged};
use super::footers::{RowGroup, chunk_digits};
use super::sample::{Observed, Sample, is_key};
use super::storage::Storage;
use super::table::Inquiry;
use super::{cell, distinct, evaluate, stable_digest};
use crate::facts::conditions::{condition_digest, is_exact};
use crate::plan::proven::{Extremes, Proven, ProvenColumn, Selection};
use crate::plan::{DataType, Expr, Plan};

/// A join key of up to this many rows is read whole, since only a proven key bounds a join.
const LARGEST_KEY: u64 = 16_000_000;
/// The same for a key of several columns, which gains less and takes longer.
const LARGEST_COMPOSITE_KEY: u64 = 2_000_000;

/// Each method gives nothing if a read has failed. That is not remembered, since it may work next time.
impl<S: Storage> Inquiry<'_, S> {
    pub(super) fn prove(&mut self) -> Option<Proven> {
        let usage = self.usage;
        let size = self.size()?;
        let rows = size.exact_rows.filter(|_| self.vouched.is_some_and(|bytes| bytes >= size.longest_footer))?;
        let stored = usage.columns.iter().copied().filter(|position| !self.is_partition(*position)).collect_vec();
        let columns = stored.into_iter().filter_map(|position| Some((position, self.proven_column(position)??)));
        let mut proven = Proven { rows, columns: columns.collect(), ..Proven::default() };
        if self.vouches_for_rows() {
            let alone = proven.columns.keys().map(|position| vec![*position]);
            for set in alone.chain(usage.joined_together.iter().cloned()).collect_vec() {
                if self.may_be_key(&proven, &set, size.is_read_whole) && self.is_key(&set) == Some(true) {
                    proven.keys.push(set);
                }
            }
            let filters = usage.filters.iter().filter(|_| size.is_read_whole);
            let selections = filters.filter_map(|(leaf, conjuncts)| self.select(&proven, leaf, conjuncts));
            proven.selections = selections.unique_by(|selection| selection.conditions.clone()).collect();
        }
        Some(proven)
    }

    /// Whether a change to any byte of the files would be noticed, and not only one to their footers.
    fn vouches_for_rows(&self) -> bool {
        self.vouched == Some(u64::MAX)
    }

    fn proven_column(&mut self, position: usize) -> Option<Option<ProvenColumn>> {
        if !self.table.findings.proven_columns.contains_key(&position) {
            self.load([position])?;
            let (name, data_type) = (self.name(position)?, self.usage.attributes.get(position)?.data_type());
            let (sample, sampled) = (self.table.sample.as_ref()?, self.table.sampled.get(&position)?);
            let is_found = |chunk: &&ColumnChunkMetaData| self.reader.finds(name, chunk.column_descr());
            let groups = sample.footers.row_groups.iter().filter(|group| group.rows() > 0);
            let chunks: Option<Vec<_>> = groups
                .map(|group| {
                    group
                        .chunk(name)
                        .filter(is_found)
                        .filter(|chunk| is_faithful(group, chunk, data_type))
                        .zip(Some(group))
                })
                .collect();
            let agreed = sampled.as_ref().filter(|sampled| bears_out_footers(sample, name, &sampled.observed));
            let proven = chunks.zip(agreed).map(|(chunks, sampled)| {
                let all_rows = (sample.is_whole_table() && self.vouches_for_rows()).then_some(&sampled.observed[..]);
                from_footers(&chunks, data_type, all_rows)
            });
            self.table.findings.proven_columns.insert(position, proven);
        }
        self.table.findings.proven_columns.get(&position).copied()
    }

    /// Whether it is worth finding out. Of a table that is not read whole anyway, only a join's integers are.
    fn may_be_key(&self, proven: &Proven, set: &[usize], is_read_whole: bool) -> bool {
        let data_type = |position: &usize| self.usage.attributes[*position].data_type();
        let is_worth_it = match set {
            [only] if is_read_whole => {
                data_type(only).is_integral() || matches!(data_type(only), DataType::Date | DataType::String)
            }
            [only] => {
                data_type(only).is_integral() && self.usage.join_keys.contains(only) && proven.rows <= LARGEST_KEY
            }
            _ => set.iter().all(|column| data_type(column).is_integral()) && proven.rows <= LARGEST_COMPOSITE_KEY,
        };
        let is_open = |position: &usize| {
            proven.columns.get(position).is_some_and(|column| column.no_nulls)
                && !proven.keys.contains(&vec![*position])
        };
        let has_room = |only: &usize| {
            let bounds = proven.columns.get(only).and_then(|column| column.bounds);
            bounds.is_none_or(|Extremes(low, high, _)| high.abs_diff(low) >= proven.rows.saturating_sub(1))
        };
        is_worth_it && set.iter().all(is_open) && (set.len() > 1 || set.iter().all(has_room))
    }

    /// The whole columns are read only if the sample has no repeat.
    fn is_key(&mut self, set: &[usize]) -> Option<bool> {
        let question = stable_digest(set);
        if !self.table.findings.keys.contains_key(&question) {
            self.load(set.iter().copied())?;
            let (table, sample) = (&*self.table, self.table.sample.as_ref()?);
            let columns: Vec<_> = set.iter().map(|position| table.cells(*position)).collect::<Option<_>>()?;
            let names: Vec<_> = set.iter().map(|position| self.name(*position)).collect::<Option<_>>()?;
            let looks_unique = (0..sample.rows()).map(|row| distinct::key_of(&columns, row)).all_unique();
            let is_key =
                looks_unique && (sample.is_whole_table() || is_key(&sample.footers, &names, self.files, self.storage)?);
            self.table.findings.keys.insert(question, is_key);
        }
        self.table.findings.keys.get(&question).copied()
    }

    /// Tests every row against those conjuncts that we evaluate just as Spark does.
    fn select(&mut self, proven: &Proven, leaf: &Plan, conjuncts: &[Expr]) -> Option<Selection> {
        let is_certain = |position: usize| proven.columns.contains_key(&position) || self.is_partition(position);
        let exact = conjuncts.iter().filter(|conjunct| is_exact(conjunct));
        let tests = exact.filter_map(|conjunct| evaluate::Test::of(conjunct, leaf));
        let tests = tests.filter(|test| test.positions().all(is_certain)).collect_vec();
        let is_whole_number = |key: &usize| self.usage.attributes[*key].data_type().is_integral();
        let keys = self.usage.join_keys.iter().copied().filter(|key| proven.columns.contains_key(key));
        let keys = keys.filter(is_whole_number).collect_vec();
        let conditions = tests.iter().map(|test| condition_digest(test.condition)).collect_vec();
        let question = conditions.first().map(|_| stable_digest((&conditions, &keys)))?;
        if !self.table.findings.selections.contains_key(&question) {
            self.load(tests.iter().flat_map(evaluate::Test::positions).chain(keys.iter().copied()))?;
            let rows = self.table.passing(&tests)?;
            let extremes = |key: usize| {
                let cells = self.table.cells(key)?;
                Some((key, Extremes::around(cell::range(rows.iter().map(|row| cells.at(*row)))?)?))
            };
            let bounds: BTreeMap<_, _> = keys.into_iter().filter_map(extremes).collect();
            self.table.findings.selections.insert(question, Selection { conditions, rows: rows.len() as u64, bounds });
        }
        self.table.findings.selections.get(&question).cloned()
    }
}

fn nulls(chunk: &ColumnChunkMetaData) -> Option<u64> {
    chunk.statistics()?.null_count_opt()
}

fn has_values(chunk: &ColumnChunkMetaData, group: &RowGroup) -> bool {
    nulls(chunk) != Some(group.rows() as u64)
}

/// Whether Spark reads a chunk's values as they were written, and its footer tells the truth about them.
fn is_faithful(group: &RowGroup, chunk: &ColumnChunkMetaData, read_as: &DataType) -> bool {
    let needs = to_read_unchanged(chunk.column_descr(), read_as).filter(|_| group.has_trusted_writer);
    needs.is_some_and(|needs| match needs {
        Needs::Within(least, most) if has_values(chunk, group) => {
            chunk_digits(chunk).is_some_and(|(low, high)| least <= low && high <= most)
        }
        _ => true,
    })
}

/// Whether the rows that were read are as their footers say.
fn bears_out_footers(sample: &Sample, name: &str, observed: &[Observed]) -> bool {
    sample.blocks.iter().zip(observed).all(|(block, seen)| {
        let group = &sample.footers.row_groups[block.row_group];
        group.chunk(name).is_some_and(|chunk| {
            let possible_nulls = seen.nulls..=seen.nulls + (group.rows() - block.rows) as u64;
            let ranges = chunk_digits(chunk).zip(seen.digits);
            nulls(chunk).is_none_or(|stated| possible_nulls.contains(&stated))
                && ranges.is_none_or(|((least, most), (low, high))| least <= low && high <= most)
        })
    })
}

fn from_footers(
    chunks: &[(&ColumnChunkMetaData, &RowGroup)],
    data_type: &DataType,
    all_rows: Option<&[Observed]>,
) -> ProvenColumn {
    let is_required = |chunk: &ColumnChunkMetaData| chunk.column_descr().max_def_level() == 0;
    let no_nulls = chunks.iter().all(|(chunk, _)| is_required(chunk) || nulls(chunk) == Some(0));
    let filled = || chunks.iter().filter(|(chunk, group)| has_values(chunk, group)).map(|(chunk, _)| *chunk);
    let mut column = ProvenColumn { no_nulls, ..ProvenColumn::default() };
    match (data_type, all_rows) {
        (DataType::String, Some(observed)) => {
            column.longest = Some(observed.iter().map(|seen| seen.longest).max().unwrap_or_default());
            column.bytes = Some(observed.iter().map(|seen| seen.bytes).sum());
        }
        (DataType::String, None) => {
            // However it is encoded, each byte of a value stands somewhere in its chunk.
            let longest = |chunk: &ColumnChunkMetaData| u64::try_from(chunk.uncompressed_size()).ok();
            column.longest = filled().try_fold(0, |most, chunk| Some(longest(chunk)?.max(most)));
            column.bytes = filled().try_fold(0_u64, |all, chunk| all.checked_add(text_bytes(chunk)?));
        }
        (DataType::Timestamp | DataType::TimestampNtz, _) => {}
        _ => {
            let ranges: Option<Vec<_>> = filled().map(chunk_digits).collect();
            let range = ranges.into_iter().flatten().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
            let scale = if let DataType::Decimal(_, scale) = *data_type { scale } else { 0 };
            column.bounds =
                range.and_then(|(low, high)| Some(Extremes(low.try_into().ok()?, high.try_into().ok()?, scale)));
        }
    }
    column
}

/// A dictionary or a shared prefix stores a text once for many rows, so then only the writer's own count will do.
fn text_bytes(chunk: &ColumnChunkMetaData) -> Option<u64> {
    let stores_each =
        |encoding| matches!(encoding, Encoding::PLAIN | Encoding::RLE | Encoding::DELTA_LENGTH_BYTE_ARRAY);
    let stored = (chunk.dictionary_page_offset().is_none() && chunk.encodings().all(stores_each))
        .then(|| chunk.uncompressed_size());
    chunk.unencoded_byte_array_data_bytes().or(stored)?.try_into().ok()
}
