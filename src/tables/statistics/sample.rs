//! A sample of a table's rows: all of a small table, or the first rows of a few row groups of a large one.

use std::sync::Arc;

use bytes::Bytes;
use itertools::Itertools;
use parquet::column::page::{Page, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{AsBytes, DataType};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::cell::{self, Cell, Cells, mix};
use super::footers::{Footers, RowGroup, chunk_range};
use super::storage::{File, Part, Storage, attempt, fetch, spread};

/// A table of up to this many rows is read whole. It covers a calendar, or the seconds of a day.
const WHOLE_TABLE: usize = 1 << 17;
const SAMPLE_ROWS: usize = 1 << 16;
const FEWEST_BLOCKS: usize = 8;
const MOST_BLOCKS: usize = 32;
/// Pages are read whole, so a read goes this far beyond the rows that are wanted.
const PAGE_BYTES: u64 = 1 << 20;
const LARGEST_READ: u64 = 16 << 20;
/// A column whose sample would unpack to more is not sampled.
const LARGEST_UNPACKED: f64 = 256e6;

/// The first rows of a row group.
pub(super) struct Block {
    pub row_group: usize,
    pub file: usize,
    pub rows: usize,
}

pub(super) struct Sample {
    pub footers: Footers,
    pub blocks: Vec<Block>,
}

/// A sampled column.
#[derive(Default)]
pub(super) struct Sampled {
    pub cells: Cells,
    /// For each block that has a dictionary: its entries, and the range of its row group.
    pub dictionaries: Vec<(f64, Option<(f64, f64)>)>,
    /// One for each block.
    pub observed: Vec<Observed>,
}

/// Exactly what the rows of one block hold.
#[derive(Default)]
pub(super) struct Observed {
    pub nulls: u64,
    /// The least and the greatest stored number.
    pub digits: Option<(i128, i128)>,
    /// The bytes of the longest value, and of all.
    pub longest: u64,
    pub bytes: u64,
}

impl Sample {
    pub fn plan(footers: Footers) -> Self {
        let groups = &footers.row_groups;
        let rows = groups.iter().map(RowGroup::rows).fold(0, usize::saturating_add);
        let (count, longest) = if rows <= WHOLE_TABLE && groups.len() <= MOST_BLOCKS {
            (groups.len(), rows)
        } else {
            let count = (SAMPLE_ROWS * groups.len()).div_ceil(rows.max(1)).clamp(FEWEST_BLOCKS, MOST_BLOCKS);
            (count, SAMPLE_ROWS / count.min(groups.len()))
        };
        let block = |at: usize| Block { row_group: at, file: groups[at].file, rows: groups[at].rows().min(longest) };
        Self { blocks: spread(groups.len(), count).map(block).filter(|block| block.rows > 0).collect(), footers }
    }

    pub fn rows(&self) -> usize {
        self.blocks.iter().map(|block| block.rows).sum()
    }

    /// The part of the table's rows that it holds.
    pub fn fraction(&self) -> f64 {
        self.rows() as f64 / self.footers.rows().max(1.0)
    }

    pub fn is_whole_table(&self) -> bool {
        self.footers.complete && self.fraction() == 1.0
    }

    /// Whether a column is plain, is in every file of the sample, and is of a size that can be read.
    pub fn can_read(&self, name: &str) -> bool {
        let unpacked = |block: &Block| {
            let group = &self.footers.row_groups[block.row_group];
            Some(group.chunk(name)?.uncompressed_size() as f64 * block.rows as f64 / group.rows() as f64)
        };
        self.blocks.iter().map(unpacked).sum::<Option<f64>>().is_some_and(|bytes| bytes <= LARGEST_UNPACKED)
    }

    /// Each of the columns, or nothing for one that could not be read.
    pub fn read(&self, names: &[&str], files: &[File], storage: &mut impl Storage) -> Vec<Option<Sampled>> {
        let mut found = self.read_starts(names, PAGE_BYTES, files, storage);
        for (name, sampled) in names.iter().zip(&mut found).filter(|(_, sampled)| sampled.is_none()) {
            *sampled = self.read_starts(&[name], LARGEST_READ, files, storage).pop().flatten();
        }
        found
    }

    /// Reads `beyond` more bytes of each chunk than its block is likely to take.
    fn read_starts(
        &self,
        names: &[&str],
        beyond: u64,
        files: &[File],
        storage: &mut impl Storage,
    ) -> Vec<Option<Sampled>> {
        let mut found = names.iter().map(|_| Some(Sampled::default())).collect_vec();
        let wanted =
            itertools::iproduct!(&self.blocks, names.iter().enumerate()).filter_map(|(block, (column, name))| {
                let group = &self.footers.row_groups[block.row_group];
                let chunk = group.chunk(name)?;
                let dictionary =
                    chunk.dictionary_page_offset().map_or(0, |start| chunk.data_page_offset().saturating_sub(start));
                let share = chunk.compressed_size() as f64 * block.rows as f64 / group.rows() as f64;
                let most =
                    (dictionary.max(0) as u64).saturating_add(share as u64).saturating_add(beyond).min(LARGEST_READ);
                Some((part(&files[block.file], chunk, most), (column, chunk, block.rows)))
            });
        let (parts, wanted): (Vec<_>, Vec<_>) = wanted.unzip();
        for ((column, chunk, rows), bytes) in wanted.into_iter().zip(fetch(storage, &parts)) {
            let extended = |mut sampled| attempt(|| decode(bytes?, chunk, rows, &mut sampled)).map(|()| sampled);
            found[column] = found[column].take().and_then(extended);
        }
        found
    }
}

/// Up to `most` bytes from the start of a chunk.
fn part<'a>(file: &'a File, chunk: &ColumnChunkMetaData, most: u64) -> Part<'a> {
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
    file.part(start.max(0) as u64, (chunk.compressed_size().max(0) as u64).min(most))
}

/// Reads all of some integer columns to see whether no two rows agree on them, and none is null.
pub(super) fn is_key(footers: &Footers, names: &[&str], files: &[File], storage: &mut impl Storage) -> Option<bool> {
    let groups = || footers.row_groups.iter().filter(|group| group.rows() > 0);
    let whole = |(group, name): (&RowGroup, &&str)| Some(part(&files[group.file], group.chunk(name)?, u64::MAX));
    let parts: Vec<_> = itertools::iproduct!(groups(), names).map(whole).collect::<Option<_>>()?;
    let (mut chunks, mut keys) = (fetch(storage, &parts), Vec::<u64>::new());
    for group in groups() {
        let mut mixed = vec![0; group.rows()];
        for name in names {
            let values = attempt(|| integers(&chunks.next()??, group.chunk(name)?, group.rows()))?;
            if values.len() < group.rows() {
                return Some(false);
            }
            mixed.iter_mut().zip(values).for_each(|(key, value)| *key = mix(*key, value as u64));
        }
        keys.extend(mixed);
    }
    keys.sort_unstable();
    Some(keys.windows(2).all(|pair| pair[0] != pair[1]))
}

fn integers(bytes: &Bytes, chunk: &ColumnChunkMetaData, rows: usize) -> Option<Vec<i64>> {
    match get_column_reader(chunk.column_descr_ptr(), Box::new(pages(bytes, chunk)?)) {
        ColumnReader::Int32ColumnReader(reader) => Some(records(reader, rows)?.1.into_iter().map(i64::from).collect()),
        ColumnReader::Int64ColumnReader(reader) => Some(records(reader, rows)?.1),
        _ => None,
    }
}

/// A chunk's pages, from bytes that begin where it does.
fn pages(bytes: &Bytes, chunk: &ColumnChunkMetaData) -> Option<SerializedPageReader<Bytes>> {
    let moved = chunk.clone().into_builder().set_dictionary_page_offset(None).set_data_page_offset(0).build().ok()?;
    SerializedPageReader::new(Arc::new(bytes.clone()), &moved, chunk.num_values() as usize, None).ok()
}

/// The definition levels of the first rows, and their values that are not null.
fn records<T: DataType>(mut reader: ColumnReaderImpl<T>, rows: usize) -> Option<(Vec<i16>, Vec<T::T>)> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    let (read, ..) = reader.read_records(rows, Some(&mut levels), None, &mut values).ok()?;
    (read == rows).then_some((levels, values))
}

/// Adds the first rows of a chunk, given the chunk's first bytes.
fn decode(bytes: Bytes, chunk: &ColumnChunkMetaData, rows: usize, into: &mut Sampled) -> Option<()> {
    let column = chunk.column_descr();
    let mut output = Output { cells: &mut into.cells, rows, optional: column.max_def_level() > 0 };
    let whole = |stored: i128| (Cell::integer(stored, column), Some(stored));
    let inexact = |number: f64| (Cell::float(number), None);
    let binary = |value: &[u8]| (Cell::bytes(value, column), cell::digits(value, column));
    let observed = match get_column_reader(chunk.column_descr_ptr(), Box::new(pages(&bytes, chunk)?)) {
        ColumnReader::BoolColumnReader(reader) => output.add(reader, |value| inexact(f64::from(*value))),
        ColumnReader::Int32ColumnReader(reader) => output.add(reader, |value| whole((*value).into())),
        ColumnReader::Int64ColumnReader(reader) => output.add(reader, |value| whole((*value).into())),
        ColumnReader::Int96ColumnReader(reader) => output.add(reader, |value| inexact(value.to_micros() as f64)),
        ColumnReader::FloatColumnReader(reader) => output.add(reader, |value| inexact((*value).into())),
        ColumnReader::DoubleColumnReader(reader) => output.add(reader, |value| inexact(*value)),
        ColumnReader::ByteArrayColumnReader(reader) => output.add(reader, |value| binary(value.data())),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => output.add(reader, |value| binary(value.data())),
    }?;
    into.observed.push(observed);
    if chunk.dictionary_page_offset().is_some()
        && let Ok(Some(Page::DictionaryPage { num_values, .. })) = pages(&bytes, chunk)?.get_next_page()
    {
        into.dictionaries.push((num_values.into(), chunk_range(chunk)));
    }
    Some(())
}

struct Output<'a> {
    cells: &'a mut Cells,
    rows: usize,
    optional: bool,
}

impl Output<'_> {
    /// `read` gives a value's cell, and the number that it is stored as.
    fn add<T: DataType>(
        &mut self,
        reader: ColumnReaderImpl<T>,
        read: impl Fn(&T::T) -> (Cell, Option<i128>),
    ) -> Option<Observed> {
        let (levels, values) = records(reader, self.rows)?;
        let (mut values, mut seen) = (values.iter(), Observed::default());
        for row in 0..self.rows {
            let value = if self.optional && levels.get(row) == Some(&0) { None } else { values.next() };
            let (cell, digits) = value.map_or((Cell::Null, None), &read);
            let bytes = value.map_or(0, |value| value.as_bytes().len() as u64);
            seen = Observed {
                nulls: seen.nulls + u64::from(value.is_none()),
                digits: seen.digits.into_iter().chain(digits.zip(digits)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))),
                longest: seen.longest.max(bytes),
                bytes: seen.bytes + bytes,
            };
            self.cells.repeat(cell, 1);
        }
        Some(seen)
    }
}
