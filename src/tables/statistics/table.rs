//! Answers a query's questions about one table, reading its files only for what is not yet known.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::agreement::Reader;
use super::cache::{ColumnFindings, Findings, Size};
use super::cell::{self, Cell, Cells};
use super::evaluate::{self, Test};
use super::footers::Footers;
use super::sample::{Sample, Sampled};
use super::storage::{File, Storage};
use super::usage::Usage;
use super::{distinct, stable_digest};
use crate::facts::conditions::condition_digest;
use crate::plan::relation::{ColumnStatistics, Gathered, Slice};
use crate::plan::{DataType, Expr, Plan, Relation};

/// A column whose row groups span less of its range than this is clustered, so a few of them mislead.
const FAIR_SPREAD: f64 = 0.5;
/// Values that repeat no more than this are counted well even where the sample holds few stretches of the table.
const FEW_REPEATS: f64 = 64.0;

/// What is held in memory about one listing of a table's files.
#[derive(Default)]
pub(super) struct Table {
    pub findings: Findings,
    /// Whether a footer could not be read. It may be next time, so nothing is kept.
    pub damaged: bool,
    pub sample: Option<Sample>,
    /// None for a column that cannot be sampled.
    pub sampled: BTreeMap<usize, Option<Sampled>>,
    /// The columns whose reads have failed in this inquiry.
    unread: BTreeSet<usize>,
}

pub(super) struct Inquiry<'a, S> {
    pub table: &'a mut Table,
    pub usage: &'a Usage,
    pub files: &'a [File],
    pub reader: &'a Reader,
    /// In how many bytes at the end of each file a change would be noticed. With none, nothing may be proven.
    pub vouched: Option<u64>,
    pub storage: &'a mut S,
}

impl Table {
    pub fn knowing(findings: Findings) -> Self {
        Self { findings, ..Self::default() }
    }

    pub fn cells(&self, column: usize) -> Option<&Cells> {
        Some(&self.sampled.get(&column)?.as_ref()?.cells)
    }

    /// The rows of the sample that pass all the tests.
    pub fn passing(&self, tests: &[Test]) -> Option<Vec<usize>> {
        tests.iter().try_fold((0..self.sample.as_ref()?.rows()).collect(), |rows, test| {
            let columns = test.columns.iter().map(|(column, position)| Some((*column, self.cells(*position)?)));
            evaluate::passing(test.condition, &columns.collect::<Option<Vec<_>>>()?, rows)
        })
    }
}

impl<'a, S: Storage> Inquiry<'a, S> {
    /// The relation, with its statistics.
    pub fn answer(mut self) -> Relation {
        let usage = self.usage;
        let mut relation = Relation::clone(&usage.relation);
        self.table.unread.clear();
        let size = if relation.format.eq_ignore_ascii_case("parquet") { self.size() } else { None };
        let is_new =
            |position: &usize| !self.is_partition(*position) && !self.table.findings.columns.contains_key(position);
        let new = usage.columns.iter().copied().filter(is_new).collect_vec();
        if size.is_some() && !new.is_empty() {
            self.load(new);
        }
        for (position, column) in relation.columns.iter_mut().enumerate().take(usage.attributes.len()) {
            if column.partition {
                column.gathered = Some(self.partition_column(position, size));
            } else if size.is_some() && usage.columns.contains(&position) {
                column.gathered = self.column(position).map(|found| found.gathered);
            }
        }
        let Some(Size { rows, row_groups, .. }) = size else { return relation };
        let filtered = usage.filters.iter().map(|(leaf, conjuncts)| Some((leaf, conjuncts.as_slice())));
        let slices = std::iter::once(None).chain(filtered).filter_map(|filter| self.slice(filter));
        let slices = slices.unique_by(|slice| slice.conditions.clone()).collect();
        Relation { rows: Some(rows), row_groups: Some(row_groups), slices, proven: self.prove(), ..relation }
    }

    pub fn name(&self, position: usize) -> Option<&'a str> {
        Some(&self.usage.relation.columns.get(position)?.name)
    }

    pub fn is_partition(&self, position: usize) -> bool {
        self.usage.relation.columns.get(position).is_some_and(|column| column.partition)
    }

    fn sample(&mut self) -> Option<&Sample> {
        if self.table.sample.is_none() && !self.table.damaged {
            let footers = Footers::read(self.files, self.storage);
            self.table.damaged = footers.as_ref().is_none_or(|footers| footers.damaged);
            self.table.sample = footers.map(Sample::plan);
        }
        // A sample of only some files must not add to what was found when they could all be read.
        let was_complete = self.table.findings.size.is_some_and(|size| size.exact_rows.is_some());
        self.table.sample.as_ref().filter(|sample| sample.footers.complete || !was_complete)
    }

    /// Has the samples of some columns read, all at once. It gives nothing if a read has failed.
    pub fn load(&mut self, positions: impl IntoIterator<Item = usize>) -> Option<()> {
        self.sample()?;
        let (sample, mut stored) = (self.table.sample.as_ref()?, Vec::new());
        let missing: BTreeSet<usize> =
            positions.into_iter().filter(|at| !self.table.sampled.contains_key(at)).collect();
        for &position in missing.difference(&self.table.unread) {
            let name = self.name(position)?;
            if self.is_partition(position) {
                let mut cells = Cells::default();
                sample
                    .blocks
                    .iter()
                    .for_each(|block| cells.repeat(self.partition_value(block.file, position), block.rows));
                self.table.sampled.insert(position, Some(Sampled { cells, ..Sampled::default() }));
            } else if sample.can_read(name) {
                stored.push((position, name));
            } else {
                self.table.sampled.insert(position, None);
            }
        }
        let (positions, names): (Vec<_>, Vec<_>) = stored.into_iter().unzip();
        for (position, sampled) in positions.into_iter().zip(sample.read(&names, self.files, self.storage)) {
            match sampled {
                Some(_) => drop(self.table.sampled.insert(position, sampled)),
                None => drop(self.table.unread.insert(position)),
            }
        }
        missing.is_disjoint(&self.table.unread).then_some(())
    }

    pub fn size(&mut self) -> Option<Size> {
        if self.table.findings.size.is_none() {
            let sample = self.sample()?;
            let footers = &sample.footers;
            self.table.findings.size = Some(Size {
                rows: footers.rows(),
                row_groups: footers.scaled(footers.row_groups.len() as f64),
                exact_rows: footers.exact_rows(),
                longest_footer: footers.longest,
                is_read_whole: sample.is_whole_table(),
            });
        }
        self.table.findings.size
    }

    fn partition_value(&self, file: usize, position: usize) -> Cell {
        let index = self.usage.relation.columns[..position].iter().filter(|column| column.partition).count();
        let text = self.files[file].partition.get(index).and_then(Option::as_deref);
        Cell::partition(text, self.usage.attributes[position].data_type())
    }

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
        if self.is_partition(position) {
            return Some(ColumnFindings { testable: true, ..ColumnFindings::default() });
        }
        if let Some(found) = self.table.findings.columns.get(&position) {
            return Some(*found);
        }
        let (name, is_loaded) = (self.name(position)?, self.load([position]).is_some());
        let gathered = self.sample()?.footers.column(name);
        let found = match self.table.sample.as_ref().zip(self.table.sampled.get(&position)) {
            Some((sample, Some(sampled))) if sample.rows() > 0 => {
                with_sample(gathered, sample, sampled, self.usage.attributes.get(position)?)
            }
            _ => ColumnFindings { gathered, ..ColumnFindings::default() },
        };
        self.table.findings.columns.extend(is_loaded.then_some((position, found)));
        Some(found)
    }

    /// Measures the query's keys over the rows that pass a filter, or over all rows.
    fn slice(&mut self, filter: Option<(&Plan, &[Expr])>) -> Option<Slice> {
        let usage = self.usage;
        let mut conditions = Vec::new();
        if let Some((leaf, conjuncts)) = filter {
            // Footers count nulls exactly.
            let tried = conjuncts.iter().filter(|conjunct| conjunct.class() != "IsNotNull");
            conditions.extend(tried.filter_map(|conjunct| Test::of(conjunct, leaf)));
            conditions.retain(|test| test.positions().all(|at| self.column(at).is_some_and(|found| found.testable)));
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
        let digests = conditions.iter().map(|test| condition_digest(test.condition)).collect_vec();
        let question = stable_digest((&digests, &sets, &usage.join_keys));
        if !self.table.findings.slices.contains_key(&question) {
            self.load(conditions.iter().flat_map(Test::positions).chain(sets.iter().flatten().copied()))?;
            let (table, sample) = (&*self.table, self.table.sample.as_ref()?);
            let rows = table.passing(&conditions)?;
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
                distinct: sets.iter().filter_map(count).collect(),
                ranges: usage.join_keys.iter().filter_map(range).collect(),
                ..Slice::default()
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
    let bytes: u64 = sampled.observed.iter().map(|seen| seen.bytes).sum();
    let width = (!data_type.is_mutable()).then(|| (bytes as f64 / present.max(1.0)).ceil());
    let values = ColumnStatistics { distinct: Some(distinct), nulls: Some(nulls), range, width };
    let gathered = Gathered { values, ascending, ..footers };
    let is_mixed = !ascending && footers.spread.is_none_or(|spread| spread >= FAIR_SPREAD);
    ColumnFindings { gathered, countable: 2.0 * seen >= distinct, testable: whole || is_mixed }
}
