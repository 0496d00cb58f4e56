//! Answers a query's questions about one table, reading its files only for what is not yet known.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::cache::{ColumnFindings, Findings, Size};
use super::cell::{self, Cell, Cells};
use super::footers::Footers;
use super::sample::{Sample, Sampled, prove_unique};
use super::storage::{File, Storage, attempt};
use super::usage::Usage;
use super::{condition_digest, distinct, evaluate, stable_digest};
use crate::plan::relation::{ColumnStatistics, Gathered, Slice};
use crate::plan::{DataType, Expr, Plan, Relation};

/// A column whose row groups span less of its range than this is clustered, so a few of them mislead.
const FAIR_SPREAD: f64 = 0.5;
/// Values that repeat no more than this are counted well even where the sample holds few stretches of the table.
const FEW_REPEATS: f64 = 64.0;
/// A join key of up to this many rows is read whole, since only a proven key bounds a join.
const LARGEST_PROOF: f64 = 16e6;
/// The same for a key of several columns, which gains less and takes longer.
const LARGEST_COMPOSITE_PROOF: f64 = 2e6;

/// What is held in memory about one listing of a table's files.
#[derive(Default)]
pub(super) struct Table {
    pub findings: Findings,
    /// Whether there are findings that the disk cache lacks.
    pub grown: bool,
    /// Whether a read has failed. It may work next time, so nothing is kept.
    pub damaged: bool,
    sample: Option<Sample>,
    sampled: BTreeMap<usize, Option<Sampled>>,
}

pub(super) struct Inquiry<'a, S> {
    pub table: &'a mut Table,
    pub usage: &'a Usage,
    pub files: &'a [File],
    pub storage: &'a mut S,
}

impl Table {
    pub fn knowing(findings: Findings) -> Self {
        Self { findings, ..Self::default() }
    }

    fn cells(&self, column: usize) -> Option<&Cells> {
        Some(&self.sampled.get(&column)?.as_ref()?.cells)
    }
}

impl<S: Storage> Inquiry<'_, S> {
    /// The relation, with its statistics.
    pub fn answer(mut self) -> Relation {
        let usage = self.usage;
        let mut relation = Relation::clone(&usage.relation);
        let size = if relation.format.eq_ignore_ascii_case("parquet") { self.size() } else { None };
        for (position, column) in relation.columns.iter_mut().enumerate().take(usage.attributes.len()) {
            if column.partition {
                column.gathered = Some(self.partition_column(position, size));
            } else if size.is_some() && usage.columns.contains(&position) {
                column.gathered = self.column(position).map(|found| found.gathered);
            }
        }
        let Some(Size { rows, proven, row_groups }) = size else { return relation };
        let filtered = usage.filters.iter().map(|(leaf, conjuncts)| Some((leaf, conjuncts.as_slice())));
        let slices = std::iter::once(None).chain(filtered).filter_map(|filter| self.slice(filter));
        let slices = slices.unique_by(|slice| slice.conditions.clone()).collect();
        let provable = usage.joined_together.iter().filter(|_| proven && rows <= LARGEST_COMPOSITE_PROOF);
        let keys = provable.filter(|set| self.is_composite_key(set)).cloned().collect();
        Relation { rows: Some(rows), rows_proven: proven, row_groups: Some(row_groups), slices, keys, ..relation }
    }

    fn is_composite_key(&mut self, set: &[usize]) -> bool {
        let question = stable_digest(set);
        if !self.table.findings.keys.contains_key(&question) {
            let is_key = self.prove_composite_key(set) == Some(true);
            self.table.findings.keys.insert(question, is_key);
            self.table.grown = true;
        }
        self.table.findings.keys[&question]
    }

    /// The whole columns are read only if none is a key alone, and if the sample has no repeat.
    fn prove_composite_key(&mut self, set: &[usize]) -> Option<bool> {
        for &position in set {
            let found = self.column(position)?.gathered;
            if found.unique || !self.usage.attributes[position].data_type().is_integral() {
                return None;
            }
            self.load(position)?;
        }
        let (table, sample) = (&*self.table, self.table.sample.as_ref()?);
        let columns: Vec<_> = set.iter().map(|position| table.cells(*position)).collect::<Option<_>>()?;
        let names = set.iter().map(|position| &*self.usage.relation.columns[*position].name).collect_vec();
        let looks_unique = (0..sample.rows()).map(|row| distinct::key_of(&columns, row)).all_unique();
        Some(looks_unique && attempt(|| prove_unique(&sample.footers, &names, self.files, self.storage))?)
    }

    fn sample(&mut self) -> Option<&Sample> {
        if self.table.sample.is_none() && !self.table.damaged {
            let footers = Footers::read(self.files, self.storage);
            self.table.damaged = footers.as_ref().is_none_or(|footers| footers.damaged);
            self.table.sample = footers.map(Sample::plan);
        }
        self.table.grown = true;
        self.table.sample.as_ref()
    }

    /// Has the sample of a column read, if it can be.
    fn load(&mut self, position: usize) -> Option<()> {
        self.sample()?;
        let (sample, column) = (self.table.sample.as_ref()?, self.usage.relation.columns.get(position)?);
        if !self.table.sampled.contains_key(&position) {
            let sampled = if column.partition {
                let mut cells = Cells::default();
                sample
                    .blocks
                    .iter()
                    .for_each(|block| cells.repeat(self.partition_value(block.file, position), block.rows));
                Some(Sampled { cells, ..Sampled::default() })
            } else {
                let sampled = sample.read(&column.name, self.files, self.storage);
                let is_plain = sample.footers.row_groups.iter().all(|group| group.chunk(&column.name).is_some());
                self.table.damaged |= is_plain && sampled.is_none();
                sampled
            };
            self.table.sampled.insert(position, sampled);
        }
        self.table.cells(position).map(drop)
    }

    fn size(&mut self) -> Option<Size> {
        if self.table.findings.size.is_none() {
            let footers = &self.sample()?.footers;
            let row_groups = footers.scaled(footers.row_groups.len() as f64);
            self.table.findings.size = Some(Size { rows: footers.rows(), proven: footers.complete, row_groups });
        }
        self.table.findings.size
    }

    fn partition_value(&self, file: usize, position: usize) -> Cell {
        let index = self.usage.relation.columns[..position].iter().filter(|column| column.partition).count();
        let text = self.files[file].partition.get(index).and_then(Option::as_deref);
        Cell::partition(text, self.usage.attributes[position].data_type())
    }

    /// Nothing here is proven, since the query's own filter has chosen the files.
    fn partition_column(&self, position: usize, size: Option<Size>) -> Gathered {
        let (mut cells, mut null_bytes, mut bytes) = (Cells::default(), 0.0, 0.0);
        for (index, file) in self.files.iter().enumerate() {
            let cell = self.partition_value(index, position);
            null_bytes += if cell == Cell::Null { file.bytes as f64 } else { 0.0 };
            bytes += file.bytes as f64;
            cells.values.insert(cell);
        }
        let values = ColumnStatistics {
            distinct: Some(cells.values.iter().filter(|cell| **cell != Cell::Null).count() as f64),
            nulls: size.map(|size| (size.rows * null_bytes / f64::max(bytes, 1.0)).round()),
            range: cell::range(&cells.values),
            width: None,
        };
        Gathered { values, bytes: Some(0.0), spread: Some(0.0), ..Gathered::default() }
    }

    fn column(&mut self, position: usize) -> Option<ColumnFindings> {
        let column = self.usage.relation.columns.get(position)?;
        if column.partition {
            return Some(ColumnFindings { testable: true, ..ColumnFindings::default() });
        }
        if !self.table.findings.columns.contains_key(&position) {
            self.load(position);
            let sample = self.table.sample.as_ref()?;
            let gathered = sample.footers.column(&column.name);
            let found = match self.table.sampled.get(&position)? {
                Some(sampled) if sample.rows() > 0 => {
                    with_sample(gathered, sample, sampled, self.usage.attributes.get(position)?)
                }
                _ => ColumnFindings { gathered, ..ColumnFindings::default() },
            };
            self.table.findings.columns.insert(position, found);
        }
        let mut found = *self.table.findings.columns.get(&position)?;
        if found.maybe_unique && self.usage.join_keys.contains(&position) {
            self.sample()?;
            let footers = &self.table.sample.as_ref()?.footers;
            if attempt(|| prove_unique(footers, &[&column.name], self.files, self.storage)) == Some(true) {
                (found.gathered.unique, found.gathered.values.distinct) = (true, Some(footers.rows()));
            }
            found.maybe_unique = false;
            self.table.findings.columns.insert(position, found);
        }
        Some(found)
    }

    /// Measures the query's keys over the rows that pass a filter, or over all rows.
    fn slice(&mut self, filter: Option<(&Plan, &[Expr])>) -> Option<Slice> {
        let usage = self.usage;
        let mut conditions = Vec::new();
        if let Some((leaf, conjuncts)) = filter {
            let position = |column: &Expr| leaf.output().iter().position(|own| own.id() == column.id());
            // Footers count nulls exactly.
            for conjunct in conjuncts.iter().filter(|conjunct| conjunct.class() != "IsNotNull") {
                let read = conjunct
                    .attributes()
                    .unique_by(|column| column.id())
                    .map(|column| Some((column, position(column)?)));
                let Some(read) = read.collect::<Option<Vec<_>>>().filter(|_| evaluate::can_try(conjunct)) else {
                    continue;
                };
                if read.iter().all(|(_, position)| self.column(*position).is_some_and(|found| found.testable)) {
                    conditions.push((conjunct, read));
                }
            }
        }
        let alone = usage.key_sets.iter().flatten().filter(|_| filter.is_some()).map(|column| vec![*column]);
        let mut sets = alone.chain(usage.key_sets.iter().filter(|set| set.len() > 1).cloned()).unique().collect_vec();
        let keys = usage.key_sets.iter().flatten().copied();
        let countable: BTreeSet<usize> =
            keys.filter(|key| self.column(*key).is_some_and(|found| found.countable)).collect();
        sets.retain(|set| set.iter().any(|key| countable.contains(key)));
        if conditions.is_empty() && (filter.is_some() || sets.is_empty()) {
            return None;
        }
        let digests = conditions.iter().map(|(conjunct, _)| condition_digest(conjunct)).collect_vec();
        let question = stable_digest((&digests, &sets, &usage.join_keys));
        if !self.table.findings.slices.contains_key(&question) {
            let read = conditions.iter().flat_map(|(_, read)| read).map(|(_, position)| position);
            read.chain(sets.iter().flatten()).for_each(|position| _ = self.load(*position));
            let (table, sample) = (&*self.table, self.table.sample.as_ref()?);
            let mut rows = (0..sample.rows()).collect_vec();
            for (conjunct, read) in &conditions {
                let columns = read.iter().map(|(column, position)| Some((*column, table.cells(*position)?)));
                rows = evaluate::passing(conjunct, &columns.collect::<Option<Vec<_>>>()?, rows)?;
            }
            let count = |set: &Vec<usize>| {
                let columns: Vec<_> = set.iter().map(|column| table.cells(*column)).collect::<Option<_>>()?;
                let count = distinct::scaled(&columns, &rows, sample.fraction());
                let is_fine_grained = count * sample.fraction() * FEW_REPEATS >= rows.len() as f64;
                (is_fine_grained || set.iter().all(|key| countable.contains(key))).then(|| (set.clone(), count))
            };
            let range = |&key: &usize| {
                let cells = table.cells(key).filter(|_| sets.contains(&vec![key]) && sample.is_whole_table())?;
                Some((key, cell::range(rows.iter().map(|row| cells.at(*row)))?))
            };
            let slice = Slice {
                conditions: digests,
                sampled: sample.rows() as f64,
                passed: rows.len() as f64,
                exact: sample.is_whole_table() && conditions.iter().all(|(conjunct, _)| evaluate::is_exact(conjunct)),
                distinct: sets.iter().filter_map(count).collect(),
                ranges: usage.join_keys.iter().filter_map(range).collect(),
            };
            self.table.findings.slices.insert(question, slice);
        }
        self.table.findings.slices.get(&question).cloned()
    }
}

/// Adds to what the footers say of a column.
fn with_sample(footers: Gathered, sample: &Sample, sampled: &Sampled, attribute: &Expr) -> ColumnFindings {
    let (cells, whole, table_rows) = (&sampled.cells, sample.is_whole_table(), sample.footers.rows());
    let present = cells.present().count() as f64;
    let nulls = footers.values.nulls.unwrap_or((table_rows - present / sample.fraction()).round().max(0.0));
    let range = footers.values.range.or_else(|| cell::range(&cells.values));
    let ascending = cells.values.len() > 1 && cells.present().is_sorted();
    let seen = distinct::scaled(&[cells], &(0..sample.rows()).collect_vec(), sample.fraction());
    let data_type = attribute.data_type();
    let is_whole_number = data_type.is_integral() || *data_type == DataType::Date;
    let whole_range = footers.values.range.filter(|_| is_whole_number);
    let missed = if whole { 0.0 } else { distinct::by_layout(sample, sampled, whole_range, ascending) };
    let most = whole_range.map_or(f64::MAX, |(low, high)| high - low + 1.0).min(table_rows - nulls);
    let distinct = seen.max(missed).min(most);
    let width = (!data_type.is_mutable()).then(|| (cells.text_bytes as f64 / present.max(1.0)).ceil());
    let gathered = Gathered {
        values: ColumnStatistics { distinct: Some(distinct), nulls: Some(nulls), range, width },
        proven: footers.proven && range == footers.values.range,
        unique: whole
            && (is_whole_number || *data_type == DataType::String)
            && nulls == 0.0
            && cells.values.len() as f64 == table_rows,
        ascending,
        ..footers
    };
    let is_mixed = !ascending && footers.spread.is_none_or(|spread| spread >= FAIR_SPREAD);
    let provable = !whole && sample.footers.complete && table_rows <= LARGEST_PROOF && data_type.is_integral();
    let maybe_unique = provable && nulls == 0.0 && cells.values.len() == sample.rows() && most >= table_rows;
    ColumnFindings { gathered, countable: 2.0 * seen >= distinct, testable: whole || is_mixed, maybe_unique }
}
