//! What Parquet footers say about a table, with no row read.

use itertools::Itertools;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::statistics::Statistics;

use super::agreement::is_trusted_writer;
use super::cell::{self, Cell};
use super::storage::{File, Storage, attempt, fetch, spread};
use crate::plan::relation::{ColumnStatistics, Gathered};

/// Up to this many files, every footer is read, without which nothing is proven.
pub(super) const READ_ALL: usize = 256;
const SAMPLED_FILES: usize = 48;
/// Most footers fit in the first read of a file's end.
pub(super) const TAIL_BYTES: u64 = 64 << 10;
const LARGEST_FOOTER: u64 = 32 << 20;

pub(super) struct RowGroup {
    /// Its position in the table's files.
    pub file: usize,
    pub footer: RowGroupMetaData,
    pub has_trusted_writer: bool,
}

pub(super) struct Footers {
    pub row_groups: Vec<RowGroup>,
    /// Whether every file's footer was read.
    pub complete: bool,
    /// Whether some footer that was wanted could not be read.
    pub damaged: bool,
    /// How many times larger the table is than the files read.
    pub scale: f64,
    /// The bytes of the longest.
    pub longest: u64,
}

impl Footers {
    /// Nothing, if too little could be read to say how large the table is.
    pub fn read(files: &[File], storage: &mut impl Storage) -> Option<Self> {
        let chosen = if files.len() <= READ_ALL { (0..files.len()).collect() } else { by_size(files) };
        let (mut row_groups, mut read, mut longest) = (Vec::new(), Vec::new(), 0);
        let (mut wanted, mut is_first_try) = (chosen.iter().map(|file| (*file, TAIL_BYTES)).collect_vec(), true);
        while !wanted.is_empty() {
            let parts = wanted.iter().map(|(file, length)| files[*file].end(*length)).collect_vec();
            for ((file, _), tail) in std::mem::take(&mut wanted).into_iter().zip(fetch(storage, &parts)) {
                let Some((length, tail)) = tail.and_then(|tail| Some((footer_length(&tail)?, tail))) else { continue };
                if length > tail.len() as u64 {
                    wanted.extend((is_first_try && length <= LARGEST_FOOTER).then_some((file, length)));
                } else if let Some(footer) = attempt(|| decode(&tail[tail.len() - length as usize..])) {
                    let has_trusted_writer = footer.file_metadata().created_by().is_some_and(is_trusted_writer);
                    let group =
                        |footer: &RowGroupMetaData| RowGroup { file, footer: footer.clone(), has_trusted_writer };
                    row_groups.extend(footer.row_groups().iter().map(group));
                    read.push(file);
                    longest = longest.max(length);
                }
            }
            is_first_try = false;
        }
        row_groups.sort_by_key(|group| group.file);
        let bytes = |which: &[usize]| which.iter().map(|file| files[*file].bytes as f64).sum::<f64>();
        let scale = files.iter().map(|file| file.bytes as f64).sum::<f64>() / bytes(&read);
        let (complete, damaged) = (read.len() == files.len(), read.len() < chosen.len());
        let footers = Self { row_groups, complete, damaged, scale, longest };
        (footers.complete || (2.0 * bytes(&read) >= bytes(&chosen) && footers.rows() > 0.0)).then_some(footers)
    }

    pub fn rows(&self) -> f64 {
        self.scaled(self.row_groups.iter().map(|group| group.rows() as f64).sum())
    }

    pub fn exact_rows(&self) -> Option<u64> {
        self.row_groups
            .iter()
            .try_fold(0_u64, |rows, group| rows.checked_add(group.rows() as u64))
            .filter(|_| self.complete)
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
        let total = |size: fn(&ColumnChunkMetaData) -> i64| {
            self.scaled(groups().flat_map(|group| group.leaves(name)).map(|chunk| size(chunk) as f64).sum())
        };
        // A nested column is never sampled, so its pages must show how wide it is.
        let is_nested = groups().any(|group| group.chunk(name).is_none() && group.leaves(name).next().is_some());
        let width = is_nested.then(|| (total(ColumnChunkMetaData::uncompressed_size) / self.rows()).ceil());
        Gathered {
            values: ColumnStatistics { distinct: None, nulls: nulls.map(|nulls| self.scaled(nulls)), range, width },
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

/// With the eight bytes that follow it.
fn footer_length(tail: &[u8]) -> Option<u64> {
    Some(u64::from(u32::from_le_bytes(*tail.strip_suffix(b"PAR1")?.last_chunk()?)) + 8)
}

fn decode(footer: &[u8]) -> Option<ParquetMetaData> {
    ParquetMetaDataReader::decode_metadata(&footer[..footer.len() - 8]).ok()
}

/// The least and the greatest of a chunk's whole numbers or decimals, just as they are stored.
pub(super) fn chunk_digits(chunk: &ColumnChunkMetaData) -> Option<(i128, i128)> {
    let statistics = chunk.statistics()?;
    match statistics {
        Statistics::Int32(known) => Some(((*known.min_opt()?).into(), (*known.max_opt()?).into())),
        Statistics::Int64(known) => Some(((*known.min_opt()?).into(), (*known.max_opt()?).into())),
        // Old writers compared decimals' bytes in the wrong order.
        Statistics::FixedLenByteArray(known) if !statistics.is_min_max_deprecated() => {
            let [low, high] =
                [known.min_opt()?, known.max_opt()?].map(|end| cell::digits(end.data(), chunk.column_descr()));
            low.zip(high)
        }
        _ => None,
    }
}

pub(super) fn chunk_range(chunk: &ColumnChunkMetaData) -> Option<(f64, f64)> {
    let ends = match chunk.statistics()? {
        Statistics::Boolean(known) => [known.min_opt()?, known.max_opt()?].map(|end| Cell::Number(f64::from(*end))),
        Statistics::Float(known) => [known.min_opt()?, known.max_opt()?].map(|end| Cell::float((*end).into())),
        Statistics::Double(known) => [known.min_opt()?, known.max_opt()?].map(|end| Cell::float(*end)),
        _ => <[i128; 2]>::from(chunk_digits(chunk)?).map(|end| Cell::integer(end, chunk.column_descr())),
    };
    cell::range(&ends).filter(|range| Some(*range) == ends[0].number().zip(ends[1].number()))
}
