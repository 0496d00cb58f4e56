//! What Parquet footers say about a table, with no row read.

use itertools::Itertools;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::statistics::Statistics;

use super::cell::{self, Cell, has_exact_range};
use super::storage::{File, Storage, attempt, spread};
use crate::plan::relation::{ColumnStatistics, Gathered};

/// Up to this many files, every footer is read, which proves the row count and the ranges.
const READ_ALL: usize = 256;
const SAMPLED_FILES: usize = 48;
/// Most footers fit in the first read of a file's end.
const TAIL_BYTES: u64 = 32 << 10;
const LARGEST_FOOTER: u64 = 32 << 20;

pub(super) struct RowGroup {
    /// Its position in the table's files.
    pub file: usize,
    pub footer: RowGroupMetaData,
}

pub(super) struct Footers {
    pub row_groups: Vec<RowGroup>,
    /// Whether every file's footer was read.
    pub complete: bool,
    /// Whether some footer that was wanted could not be read.
    pub damaged: bool,
    /// How many times larger the table is than the files read.
    pub scale: f64,
}

impl Footers {
    /// Nothing, if too little could be read to say how large the table is.
    pub fn read(files: &[File], storage: &mut impl Storage) -> Option<Self> {
        let chosen = if files.len() <= READ_ALL { (0..files.len()).collect() } else { by_size(files) };
        let (mut row_groups, mut read) = (Vec::new(), Vec::new());
        for &file in &chosen {
            let Some(footer) = attempt(|| footer(&files[file], storage)) else { continue };
            row_groups.extend(footer.row_groups().iter().map(|footer| RowGroup { file, footer: footer.clone() }));
            read.push(file);
        }
        let bytes = |which: &[usize]| which.iter().map(|file| files[*file].bytes as f64).sum::<f64>();
        let scale = files.iter().map(|file| file.bytes as f64).sum::<f64>() / bytes(&read);
        let footers = Self { row_groups, complete: read.len() == files.len(), damaged: read != chosen, scale };
        (footers.complete || (2.0 * bytes(&read) >= bytes(&chosen) && footers.rows() > 0.0)).then_some(footers)
    }

    pub fn rows(&self) -> f64 {
        self.scaled(self.row_groups.iter().map(|group| group.rows() as f64).sum())
    }

    pub fn scaled(&self, count: f64) -> f64 {
        (count * self.scale).ceil()
    }

    /// A column's nulls, range, bytes and spread.
    pub fn column(&self, name: &str) -> Gathered {
        let groups = || self.row_groups.iter().filter(|group| group.rows() > 0);
        let nulls = |group: &RowGroup| group.chunk(name)?.statistics()?.null_count_opt();
        let with_values = groups().filter(|group| nulls(group) != Some(group.rows() as u64));
        let ranges: Option<Vec<_>> = with_values.map(|group| chunk_range(group.chunk(name)?)).collect();
        let range = ranges.iter().flatten().copied().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let spans = ranges.iter().flatten().map(|(low, high)| high - low).collect_vec();
        let spread = range.filter(|(low, high)| low < high && spans.len() > 1);
        let spread = spread.map(|(low, high)| spans.iter().sum::<f64>() / spans.len() as f64 / (high - low));
        let nulls: Option<f64> = groups().map(|group| nulls(group).map(|nulls| nulls as f64)).sum();
        let exact = groups().all(|group| group.chunk(name).is_some_and(|chunk| has_exact_range(chunk.column_descr())));
        let total = |size: fn(&ColumnChunkMetaData) -> i64| {
            self.scaled(groups().flat_map(|group| group.leaves(name)).map(|chunk| size(chunk) as f64).sum())
        };
        // A nested column is never sampled, so its pages must show how wide it is.
        let is_nested = groups().any(|group| group.chunk(name).is_none() && group.leaves(name).next().is_some());
        let width = is_nested.then(|| (total(ColumnChunkMetaData::uncompressed_size) / self.rows()).ceil());
        Gathered {
            values: ColumnStatistics { distinct: None, nulls: nulls.map(|nulls| self.scaled(nulls)), range, width },
            proven: self.complete && exact && nulls.is_some(),
            bytes: Some(total(ColumnChunkMetaData::compressed_size)),
            spread: spread.map(|spread| (spread * 1000.0).round() / 1000.0),
            ..Gathered::default()
        }
    }
}

impl RowGroup {
    pub fn rows(&self) -> usize {
        self.footer.num_rows().max(0) as usize
    }

    /// The chunk of a plain column, if exactly one has this name.
    pub fn chunk(&self, name: &str) -> Option<&ColumnChunkMetaData> {
        let is_plain = |chunk: &&ColumnChunkMetaData| {
            chunk.column_path().parts().len() == 1 && chunk.column_descr().max_rep_level() == 0
        };
        self.leaves(name).exactly_one().ok().filter(is_plain)
    }

    pub fn leaves(&self, name: &str) -> impl Iterator<Item = &ColumnChunkMetaData> {
        let top = move |chunk: &&ColumnChunkMetaData| {
            chunk.column_path().parts().first().is_some_and(|top| top.eq_ignore_ascii_case(name))
        };
        self.footer.columns().iter().filter(top)
    }
}

/// The files at even steps through the table's bytes, so that a few large ones among many small are not missed.
fn by_size(files: &[File]) -> Vec<usize> {
    let ends = files.iter().scan(0_usize, |end, file| {
        *end = end.saturating_add(file.bytes as usize);
        Some(*end)
    });
    let ends = ends.collect_vec();
    let steps = spread(ends.last().copied().unwrap_or_default().min(usize::MAX >> 8), SAMPLED_FILES);
    steps.map(|offset| ends.partition_point(|end| *end <= offset)).dedup().collect()
}

fn footer(file: &File, storage: &mut impl Storage) -> Option<ParquetMetaData> {
    let mut tail = storage.read(&file.path, file.bytes.saturating_sub(TAIL_BYTES)..file.bytes).ok()?;
    let length = u64::from(u32::from_le_bytes(*tail.strip_suffix(b"PAR1")?.last_chunk()?)) + 8;
    if length > tail.len() as u64 && length <= LARGEST_FOOTER {
        tail = storage.read(&file.path, file.bytes.checked_sub(length)?..file.bytes).ok()?;
    }
    ParquetMetaDataReader::decode_metadata(tail.get(tail.len().checked_sub(length as usize)?..tail.len() - 8)?).ok()
}

pub(super) fn chunk_range(chunk: &ColumnChunkMetaData) -> Option<(f64, f64)> {
    let (column, statistics) = (chunk.column_descr(), chunk.statistics()?);
    macro_rules! ends {
        ($known:ident, $cell:expr) => {
            [$known.min_opt()?, $known.max_opt()?].map($cell)
        };
    }
    let ends = match statistics {
        Statistics::Boolean(known) => ends!(known, |value| Cell::Number(f64::from(*value))),
        Statistics::Int32(known) => ends!(known, |value| Cell::integer((*value).into(), column)),
        Statistics::Int64(known) => ends!(known, |value| Cell::integer((*value).into(), column)),
        Statistics::Float(known) => ends!(known, |value| Cell::float((*value).into())),
        Statistics::Double(known) => ends!(known, |value| Cell::float(*value)),
        // Old writers compared decimals' bytes in the wrong order.
        Statistics::FixedLenByteArray(known) if !statistics.is_min_max_deprecated() => {
            ends!(known, |value| Cell::bytes(value.data(), column))
        }
        _ => return None,
    };
    cell::range(&ends).filter(|range| Some(*range) == ends[0].number().zip(ends[1].number()))
}
