//! How Spark cuts a table's files into tasks.

use itertools::Itertools;

use super::Settings;
use crate::plan::Relation;
use crate::plan::relation::DataFile;

pub const MAX_PARTITION_BYTES: &str = "spark.sql.files.maxPartitionBytes";
pub const OPEN_COST: &str = "spark.sql.files.openCostInBytes";
pub const MIN_PARTITIONS: &str = "spark.sql.files.minPartitionNum";
pub const MAX_PARTITIONS: &str = "spark.sql.files.maxPartitionNum";
pub const SPLIT_MIN: &str = "mapreduce.input.fileinputformat.split.minsize";
pub const SPLIT_MAX: &str = "mapreduce.input.fileinputformat.split.maxsize";
pub const SPLIT_MIN_PER_NODE: &str = "mapreduce.input.fileinputformat.split.minsize.per.node";
pub const SPLIT_MIN_PER_RACK: &str = "mapreduce.input.fileinputformat.split.minsize.per.rack";

/// Hadoop lets a file's last split be this much over the split size.
const SLOP: f64 = 1.1;
/// No file is cut finer than this, so that an absurd setting cannot exhaust memory.
const MOST_PIECES: u64 = 10_000_000;

/// Who cuts the files, and by what measure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Spark cuts files at `split_bytes`, then packs the pieces into tasks of about that size.
    Packed { split_bytes: u64 },
    /// A task for each bucket.
    Buckets,
    /// Hadoop's `FileInputFormat` cuts each file by itself, and never joins two.
    Hadoop,
    /// Hadoop's `CombineFileInputFormat` joins the files of each folder.
    Combined,
}

#[derive(Debug, Clone)]
pub struct Splits {
    pub method: Method,
    /// The bytes that each task reads.
    pub tasks: Vec<u64>,
}

/// A read of a table's files.
pub struct Scan<'a> {
    pub relation: &'a Relation,
    /// Whether it keeps the table's buckets apart.
    pub by_bucket: bool,
    /// The buckets that are left after pruning.
    pub buckets: Option<Vec<u32>>,
    /// A size that a rule has put in place of `spark.sql.files.maxPartitionBytes`.
    pub split_bytes: Option<u64>,
}

impl Scan<'_> {
    pub fn files(&self) -> impl Iterator<Item = &DataFile> {
        let is_kept = |bucket| self.buckets.as_ref().is_none_or(|kept| kept.contains(&bucket));
        self.relation.files.iter().filter(move |file| file.bucket.is_none_or(is_kept))
    }

    pub fn splits(&self, settings: &Settings) -> Splits {
        match (&self.relation.buckets, self.relation.details.get("InputFormat")) {
            (_, Some(format)) => hive(self.relation, format.contains("Combine"), settings),
            (Some(buckets), _) if self.by_bucket => {
                let mut tasks = vec![0; u64::from(buckets.count).min(MOST_PIECES) as usize];
                for file in self.files() {
                    if let Some(task) = file.bucket.and_then(|bucket| tasks.get_mut(bucket as usize)) {
                        *task = file.bytes.saturating_add(*task);
                    }
                }
                Splits { method: Method::Buckets, tasks }
            }
            _ => packed(self, settings),
        }
    }
}

/// The tasks of a scan that ignores buckets. A table whose files are unknown gets the default parallelism.
pub fn task_count(relation: &Relation, split_bytes: Option<u64>, settings: &Settings) -> usize {
    let scan = Scan { relation, by_bucket: false, buckets: None, split_bytes };
    if relation.files.is_empty() { parallelism(settings) } else { scan.splits(settings).tasks.len() }
}

/// The part of a table that the busiest task of such a scan reads. A row group goes whole to the split with its middle.
pub fn busiest_share(relation: &Relation, split_bytes: Option<u64>, settings: &Settings) -> f64 {
    let tasks = Scan { relation, by_bucket: false, buckets: None, split_bytes }.splits(settings).tasks;
    let share = tasks.iter().max().map_or(0.0, |most| *most as f64 / DataFile::total(&relation.files).max(1) as f64);
    relation
        .row_groups
        .filter(|groups| *groups >= 1.0)
        .map_or(share, |groups| (share * groups).round().max(1.0) / groups)
}

/// The bytes that Spark shares out among a scan's tasks: those of the files, and a cost for opening each.
pub fn packed_bytes(relation: &Relation, settings: &Settings) -> u64 {
    with_open_costs(DataFile::total(&relation.files), relation.files.len(), settings)
}

fn with_open_costs(bytes: u64, files: usize, settings: &Settings) -> u64 {
    bytes.saturating_add((settings.number(OPEN_COST) as u64).saturating_mul(files as u64))
}

fn parallelism(settings: &Settings) -> usize {
    let keys = [MIN_PARTITIONS, "spark.sql.leafNodeDefaultParallelism", "spark.default.parallelism"];
    keys.iter().find_map(|key| settings.get(key).as_number()).map_or(1, |count| count.max(1.0) as usize)
}

fn packed(scan: &Scan, settings: &Settings) -> Splits {
    let relation = scan.relation;
    let (open_cost, bytes) = (settings.number(OPEN_COST) as u64, DataFile::total(&relation.files));
    let per_core = with_open_costs(bytes, relation.files.len(), settings) / parallelism(settings) as u64;
    let split_bytes =
        per_core.max(open_cost).min(scan.split_bytes.unwrap_or(settings.number(MAX_PARTITION_BYTES) as u64));
    let size = split_bytes.max(bytes / MOST_PIECES).max(1);
    let cut = |file: &DataFile| {
        let (whole, rest) = if relation.splittable { (file.bytes / size, file.bytes % size) } else { (0, file.bytes) };
        std::iter::repeat_n(size, whole as usize).chain((rest > 0).then_some(rest))
    };
    let pieces = scan.files().flat_map(cut).sorted_unstable_by(|a, b| b.cmp(a)).collect_vec();
    let mut tasks = pack(&pieces, split_bytes, open_cost);
    if let Some(most) = settings.get(MAX_PARTITIONS).as_number().filter(|most| tasks.len() as f64 > *most) {
        tasks = pack(
            &pieces,
            with_open_costs(pieces.iter().sum(), pieces.len(), settings).div_ceil(most.max(1.0) as u64),
            open_cost,
        );
    }
    Splits { method: Method::Packed { split_bytes }, tasks }
}

/// Next fit: a task closes when the next piece would overfill it.
fn pack(pieces: &[u64], capacity: u64, open_cost: u64) -> Vec<u64> {
    let (mut tasks, mut filled) = (Vec::new(), 0_u64);
    for &piece in pieces {
        match tasks.last_mut() {
            Some(task) if filled.saturating_add(piece) <= capacity => *task += piece,
            _ => {
                tasks.push(piece);
                filled = 0;
            }
        }
        filled = filled.saturating_add(piece).saturating_add(open_cost);
    }
    tasks
}

/// Spark asks the table's input format about each partition's folder in turn.
fn hive(relation: &Relation, combines: bool, settings: &Settings) -> Splits {
    let detail = |name: &str| relation.details.get(name).and_then(|number| number.parse::<u64>().ok());
    let finest = (DataFile::total(&relation.files) / MOST_PIECES).max(1);
    let mut tasks = Vec::new();
    for files in relation.files.chunk_by(|a, b| a.folder == b.folder) {
        if combines {
            let most = settings.number(SPLIT_MAX) as u64;
            combine(files, relation.splittable, if most == 0 { u64::MAX } else { most.max(finest) }, &mut tasks);
            continue;
        }
        let goal = DataFile::total(files) / detail("MinSplits").unwrap_or_default().max(1);
        let size = goal.min(detail("BlockSize").unwrap_or(u64::MAX)).max(settings.number(SPLIT_MIN) as u64).max(finest);
        for file in files {
            let mut left = file.bytes;
            while relation.splittable && left as f64 / size as f64 > SLOP {
                tasks.push(size);
                left -= size;
            }
            tasks.push(left);
        }
    }
    Splits { method: if combines { Method::Combined } else { Method::Hadoop }, tasks }
}

/// A task closes once it has reached `most`. A plan file does not say where blocks are, so all are on one node.
fn combine(files: &[DataFile], splittable: bool, most: u64, tasks: &mut Vec<u64>) {
    let mut filled = 0_u64;
    for file in files {
        let mut left = file.bytes;
        while left > 0 {
            let piece = match left {
                _ if !splittable || left <= most => left,
                _ if left / 2 < most => left / 2,
                _ => most,
            };
            left -= piece;
            filled = filled.saturating_add(piece);
            if filled >= most {
                tasks.push(std::mem::take(&mut filled));
            }
        }
    }
    tasks.extend((filled > 0).then_some(filled));
}
