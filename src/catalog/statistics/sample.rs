//! A sample of a table's rows: all of a small table, or the first rows of a few row groups of a large one.

use std::sync::Arc;

use bytes::Bytes;
use parquet::column::page::{Page, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{AsBytes, DataType};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::cell::{Cell, Cells};
use super::distinct::mix;
use super::footers::{Footers, RowGroup, chunk_range};
use super::storage::{File, Storage, attempt, spread};

/// A table of up to this many rows is read whole. It covers a calendar, or the seconds of a day.
const WHOLE_TABLE: usize = 1 << 17;
const SAMPLE_ROWS: usize = 1 << 16;
const FEWEST_BLOCKS: usize = 8;
const MOST_BLOCKS: usize = 32;
/// Pages are read whole, so a read goes this far beyond the rows that are wanted.
const PAGE_BYTES: u64 = 1 << 20;
const LARGEST_READ: u64 = 16 << 20;

/// The first rows of a row group.
pub(super) struct Block {
    row_group: usize,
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

    /// Nothing, if the column is nested, missing from a file or unreadable.
    pub fn read(&self, name: &str, files: &[File], storage: &mut impl Storage) -> Option<Sampled> {
        let mut sampled = Sampled::default();
        for block in &self.blocks {
            let group = &self.footers.row_groups[block.row_group];
            let chunk = group.chunk(name)?;
            let mut read_start = |most: u64| {
                let (start, length) = chunk.byte_range();
                let bytes = storage.read(&files[block.file].path, start..start + length.min(most)).ok()?;
                decode(bytes.into(), chunk, block.rows, &mut sampled)
            };
            let dictionary = chunk.dictionary_page_offset().map_or(0, |start| chunk.data_page_offset() - start);
            let share = chunk.compressed_size() as f64 * block.rows as f64 / group.rows() as f64;
            let likely = (dictionary.max(0) as u64 + share as u64 + PAGE_BYTES).min(LARGEST_READ);
            attempt(|| read_start(likely).or_else(|| read_start(LARGEST_READ)))?;
        }
        Some(sampled)
    }
}

/// Reads all of some integer columns to prove that no two rows agree on them, and that none is null.
pub(super) fn prove_unique(
    footers: &Footers,
    names: &[&str],
    files: &[File],
    storage: &mut impl Storage,
) -> Option<bool> {
    let mut keys: Vec<u64> = Vec::new();
    for group in footers.row_groups.iter().filter(|group| group.rows() > 0) {
        let mut mixed = vec![0; group.rows()];
        for name in names {
            let values = integers(group, name, files, storage).filter(|values| values.len() == group.rows())?;
            mixed.iter_mut().zip(values).for_each(|(key, value)| *key = mix(*key, value as u64));
        }
        keys.extend(mixed);
    }
    keys.sort_unstable();
    keys.dedup();
    Some(footers.complete && keys.len() as f64 == footers.rows())
}

fn integers(group: &RowGroup, name: &str, files: &[File], storage: &mut impl Storage) -> Option<Vec<i64>> {
    let chunk = group.chunk(name)?;
    let (start, length) = chunk.byte_range();
    let bytes = storage.read(&files[group.file].path, start..start + length).ok()?.into();
    match get_column_reader(chunk.column_descr_ptr(), Box::new(pages(&bytes, chunk)?)) {
        ColumnReader::Int32ColumnReader(reader) => {
            Some(records(reader, group.rows())?.1.into_iter().map(i64::from).collect())
        }
        ColumnReader::Int64ColumnReader(reader) => Some(records(reader, group.rows())?.1),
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

/// Adds the first rows of a chunk, given the chunk's first bytes. On failure it adds nothing.
fn decode(bytes: Bytes, chunk: &ColumnChunkMetaData, rows: usize, into: &mut Sampled) -> Option<()> {
    let column = chunk.column_descr();
    let mut output = Output { cells: &mut into.cells, rows, optional: column.max_def_level() > 0 };
    match get_column_reader(chunk.column_descr_ptr(), Box::new(pages(&bytes, chunk)?)) {
        ColumnReader::BoolColumnReader(reader) => output.add(reader, |value| Cell::Number(f64::from(*value))),
        ColumnReader::Int32ColumnReader(reader) => output.add(reader, |value| Cell::integer((*value).into(), column)),
        ColumnReader::Int64ColumnReader(reader) => output.add(reader, |value| Cell::integer((*value).into(), column)),
        ColumnReader::Int96ColumnReader(reader) => output.add(reader, |value| Cell::Number(value.to_micros() as f64)),
        ColumnReader::FloatColumnReader(reader) => output.add(reader, |value| Cell::float((*value).into())),
        ColumnReader::DoubleColumnReader(reader) => output.add(reader, |value| Cell::float(*value)),
        ColumnReader::ByteArrayColumnReader(reader) => output.add(reader, |value| Cell::bytes(value.data(), column)),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            output.add(reader, |value| Cell::bytes(value.data(), column))
        }
    }?;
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
    fn add<T: DataType>(&mut self, reader: ColumnReaderImpl<T>, cell: impl Fn(&T::T) -> Cell) -> Option<()> {
        let (levels, values) = records(reader, self.rows)?;
        let mut values = values.iter();
        for row in 0..self.rows {
            let value = if self.optional && levels.get(row) == Some(&0) { None } else { values.next() };
            self.cells.text_bytes += value.map_or(0, |value| value.as_bytes().len());
            self.cells.repeat(value.map_or(Cell::Null, &cell), 1);
        }
        Some(())
    }
}
