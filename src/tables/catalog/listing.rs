//! Finds a table's files, and makes of them the facts that a capture would record.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use itertools::Itertools;

use super::{DEFAULT_DATABASE, Table, schema};
use crate::plan::functions::Constant;
use crate::plan::proven::Proven;
use crate::plan::relation::{Column, DataFile, Listed};
use crate::plan::{DataType, Expr, Name, Relation};
use crate::source::Problem;
use crate::tables::statistics::{File, Listing, Reader};

const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// Each format that Spark reads itself, as its plans print it, and whether it is read in column batches.
pub(super) const FORMATS: [(&str, &str, bool); 6] = [
    ("parquet", "Parquet", true),
    ("orc", "ORC", true),
    ("csv", "CSV", false),
    ("json", "JSON", false),
    ("avro", "Avro", false),
    ("text", "Text", false),
];

#[derive(Debug)]
pub struct Opened {
    pub relation: Arc<Relation>,
    /// Of each of the relation's columns.
    pub types: Vec<(DataType, Option<Length>)>,
    /// False if neither files nor the catalog say how large it is.
    pub sized: bool,
}

/// The length of a `CHAR` or of a `VARCHAR`.
#[derive(Debug, Clone, Copy)]
pub enum Length {
    Exactly(u32),
    AtMost(u32),
}

impl Length {
    fn of(type_name: &str) -> Option<Self> {
        let (name, length) = type_name.trim_end_matches([' ', ')']).split_once('(')?;
        let length = length.trim().parse().ok()?;
        match name.trim().to_lowercase().as_str() {
            "char" | "character" => Some(Self::Exactly(length)),
            "varchar" => Some(Self::AtMost(length)),
            _ => None,
        }
    }

    pub fn most(self) -> u32 {
        let (Self::Exactly(length) | Self::AtMost(length)) = self;
        length
    }
}

/// A location as a path, given the file that names it. A URL of another file system stays as it is.
pub(super) fn beside(file: &Path, location: &Path) -> PathBuf {
    let text = location.to_string_lossy();
    match text.strip_prefix("file://").or(text.strip_prefix("file:")) {
        Some(local) => local.into(),
        None if text.contains(":/") || location.exists() && !file.with_file_name(location).exists() => location.into(),
        None => file.with_file_name(location),
    }
}

struct Entry {
    path: PathBuf,
    bytes: u64,
    modified: i64,
    /// From the folders named `key=value` above it.
    partition: Vec<(String, String)>,
}

fn list(location: &Path) -> Option<Vec<Entry>> {
    let is_data = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || name.contains('=') || !name.starts_with(['_', '.']) && !entry.file_type().is_dir()
    };
    let walk = walkdir::WalkDir::new(location).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_data);
    let entry = |entry: walkdir::DirEntry| {
        let metadata = entry.metadata().ok().filter(|metadata| metadata.len() > 0)?;
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis() as i64;
        let folders = entry.path().strip_prefix(location).ok()?.parent().into_iter().flatten();
        let pairs = folders.filter_map(|folder| folder.to_str()?.split_once('='));
        let partition = pairs.map(|(key, value)| (key.to_owned(), unescaped(value))).collect();
        Some(Entry { bytes: metadata.len(), modified, partition, path: entry.into_path() })
    };
    location.exists().then(|| walk.flatten().filter(|entry| entry.file_type().is_file()).filter_map(entry).collect())
}

/// A folder's name writes some characters as `%3A`.
fn unescaped(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

type Typed = (Name, (DataType, Option<Length>));

/// The table's columns with the partition columns last, and how many of those there are.
fn columns(table: &Table, entries: &[Entry]) -> Result<(Vec<Typed>, usize), Problem> {
    let declared = |(name, text): &(Name, String)| Some((name.clone(), (DataType::parse(text)?, Length::of(text))));
    let mut columns: Vec<Typed> = table.columns.iter().filter_map(declared).collect();
    let mut keys = table.partitioned_by.clone();
    if columns.is_empty() {
        let whose = if table.name.is_empty() { "this path".to_owned() } else { format!("the table {}", table.name) };
        let file = entries.first().filter(|_| matches!(table.format.as_str(), "" | "parquet"));
        let fields = file.and_then(|file| schema::of_parquet(&file.path)).ok_or_else(|| {
            Problem::new(format!(
                "cannot find the columns of {whose}: there is no readable Parquet file at its location"
            ))
            .help("declare its columns in a catalog")
        })?;
        keys = file.iter().flat_map(|file| &file.partition).map(|(key, _)| key.into()).collect();
        columns.extend(
            fields
                .into_iter()
                .filter(|field| !keys.contains(&field.name))
                .map(|field| (field.name, (field.data_type, None))),
        );
        columns.extend(
            keys.iter().enumerate().map(|(position, key)| (key.clone(), (partition_type(entries, position), None))),
        );
    }
    columns.sort_by_key(|(name, _)| keys.iter().position(|key| key.eq_ignore_ascii_case(name)));
    Ok((columns, keys.len()))
}

fn partition_value(text: &str, data_type: &DataType) -> Option<Expr> {
    if text == NULL_PARTITION { Constant::Null } else { Constant::Text(text.into()) }.literal(data_type)
}

fn partition_type(entries: &[Entry], position: usize) -> DataType {
    let values = || entries.iter().filter_map(|entry| entry.partition.get(position)).map(|(_, value)| value);
    let holds = |value: &String, data_type: &DataType| {
        partition_value(value, data_type).is_some() && (*data_type != DataType::Date || matches!(value.len(), 10 | 26))
    };
    let mut candidates = [DataType::Int, DataType::Long, DataType::Double, DataType::Date].into_iter();
    candidates.find(|data_type| values().all(|value| holds(value, data_type))).unwrap_or(DataType::String)
}

fn data_file(entry: &Entry, keys: &[Typed], bucketed: bool) -> DataFile {
    let value = |(name, (data_type, _)): &Typed| {
        let written = entry.partition.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        written.and_then(|(_, text)| partition_value(text, data_type)).unwrap_or_else(|| Expr::null(data_type.clone()))
    };
    let bucket = || entry.path.file_name()?.to_str()?.rsplit('_').next()?.split('.').next()?.parse().ok();
    let path = entry.path.to_string_lossy().into_owned();
    let listed =
        Listed { path, bytes: entry.bytes, modified: entry.modified, partition: keys.iter().map(value).collect() };
    DataFile {
        bytes: entry.bytes,
        bucket: bucketed.then(bucket).flatten(),
        folder: None,
        listed: Some(Arc::new(listed)),
    }
}

pub(super) fn open(table: &Table) -> Result<Opened, Problem> {
    if !table.format.is_empty() && !Table::can_read(&table.format) {
        return Err(Problem::outside_subset(format!("a table `USING {}`", table.format)));
    }
    let entries = table.location.as_deref().and_then(list);
    let (columns, key_count) = columns(table, entries.as_deref().unwrap_or_default())?;
    let name = match table.name.to_lowercase() {
        name if name.is_empty() => name,
        name if name.contains('.') => format!("spark_catalog.{name}"),
        name => format!("spark_catalog.{DEFAULT_DATABASE}.{name}"),
    };
    // Spark tells relations apart by their files, and the name stands in for those that cannot be seen.
    let identity = xxhash_rust::xxh3::xxh3_64(format!("{name}{:?}", table.location).as_bytes()) as u32;
    let described = |relation, sized| {
        let relation = Arc::new(Relation { name: name.as_str().into(), identity, ..relation });
        Opened { relation, types: columns.iter().map(|(_, typed)| typed.clone()).collect(), sized }
    };
    if let Some(captured) = table.captured.as_ref().filter(|captured| captured.columns.len() == columns.len()) {
        return Ok(described(captured.clone(), true));
    }
    let first_key = columns.len() - key_count;
    let files = entries
        .iter()
        .flatten()
        .map(|entry| data_file(entry, &columns[first_key..], table.buckets.is_some()))
        .collect_vec();
    let is_hive = table.format == "hive";
    // Spark lists such a table only once a query filters its partitions.
    let unlisted = key_count > 0 && !name.is_empty() || is_hive && files.is_empty();
    let listed_size = entries
        .as_ref()
        .filter(|_| table.analyzed || !unlisted)
        .map(|_| files.iter().map(|file| file.bytes as f64).sum());
    let column = |(position, (name, _)): (usize, &Typed)| Column {
        name: name.clone(),
        partition: position >= first_key,
        ..Column::default()
    };
    let mut relation = Relation {
        size: table.size.or(listed_size).unwrap_or(Relation::UNKNOWN_SIZE),
        catalog_rows: table.rows,
        rows: table.rows,
        proven: table.rows.map(|rows| Proven { rows: rows.ceil() as u64, ..Proven::default() }),
        columns: columns.iter().enumerate().map(column).collect(),
        buckets: table.buckets.clone(),
        splittable: !entries.iter().flatten().any(|entry| entry.path.extension().is_some_and(|end| end == "gz")),
        files,
        ..Relation::default()
    };
    describe_format(table, &name, if unlisted { "CatalogFileIndex" } else { "InMemoryFileIndex" }, &mut relation);
    Ok(described(relation, entries.is_some() || table.size.is_some()))
}

fn describe_format(table: &Table, name: &str, index: &str, relation: &mut Relation) {
    let format = if table.format.is_empty() { "parquet" } else { &table.format };
    let details = match FORMATS.iter().find(|(known, ..)| format.eq_ignore_ascii_case(known)) {
        Some((_, prints, columnar)) => {
            relation.columnar = *columnar;
            [("Format", prints.to_string()), ("Location", format!("{index}(1 paths)[...]"))]
        }
        None => [
            ("Table", name.split('.').map(|part| format!("`{part}`")).join(".")),
            ("Serde", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe".to_owned()),
        ],
    };
    relation.format = format.to_lowercase().into();
    relation.details = details.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
}

/// The files that were listed for a relation, for statistics to be gathered from.
pub fn listing_of(relation: &Relation, case_sensitive: bool) -> Listing {
    let file = |listed: &Arc<Listed>| {
        let partition = listed.partition.iter().map(|value| value.literal_text().map(str::to_owned)).collect();
        File { path: listed.path.clone(), bytes: listed.bytes, modified: listed.modified, partition }
    };
    let files = relation.files.iter().filter_map(|data| data.listed.as_ref()).map(file).collect();
    Listing { files, reader: Reader { case_sensitive, ..Reader::default() } }
}
