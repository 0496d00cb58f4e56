//! Where a table's bytes come from.

use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

/// The most that is asked for at once, since Spark's driver holds all of it.
const BATCH_BYTES: u64 = 32 << 20;

/// One of a table's files. Its path and partition values are never stored.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Deserialize)]
pub struct File {
    pub path: String,
    pub bytes: u64,
    pub modified: i64,
    /// The value of each partition column, in the relation's order, as text. A date is `yyyy-mm-dd`, or days since 1970.
    pub partition: Vec<Option<String>>,
}

/// A stretch of a file.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Part<'a> {
    pub path: &'a str,
    pub offset: u64,
    pub length: u64,
}

/// What a file is now, which may not be what it was when it was listed.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
pub struct Version {
    pub bytes: u64,
    /// It changes whenever one of the file's last `vouched` bytes does.
    pub tag: String,
    pub vouched: u64,
}

/// Each answer has an item for each part, which is none if that could not be had.
pub trait Storage {
    fn read(&mut self, parts: &[Part]) -> Vec<Option<Bytes>>;

    /// Where the file system keeps no versions, the tag is a digest of the part, which is the end of its file.
    fn versions(&mut self, parts: &[Part]) -> Vec<Option<Version>>;
}

impl File {
    pub(super) fn part(&self, offset: u64, length: u64) -> Part<'_> {
        Part { path: &self.path, offset, length }
    }

    pub(super) fn end(&self, length: u64) -> Part<'_> {
        self.part(self.bytes.saturating_sub(length), length.min(self.bytes))
    }
}

/// The bytes of each part in turn. They are fetched many at a time, which hides a slow file system's delays.
pub(super) fn fetch<'s>(storage: &'s mut impl Storage, mut parts: &'s [Part]) -> impl Iterator<Item = Option<Bytes>> {
    let batches = std::iter::from_fn(move || {
        let mut bytes = 0_u64;
        let fitting = parts.iter().take_while(|part| {
            bytes = bytes.saturating_add(part.length);
            bytes <= BATCH_BYTES
        });
        let batch = parts.split_off(..fitting.count().max(1))?;
        Some(match batch {
            [huge] if huge.length > 4 * BATCH_BYTES => vec![None],
            _ => storage.read(batch),
        })
    });
    batches.flatten()
}

/// This machine's files, by plain path or `file:` URI.
pub struct LocalFiles;

fn open(part: &Part) -> Option<std::fs::File> {
    std::fs::File::open(part.path.strip_prefix("file:").unwrap_or(part.path)).ok()
}

impl Storage for LocalFiles {
    fn read(&mut self, parts: &[Part]) -> Vec<Option<Bytes>> {
        let read = |part: &Part| {
            let (mut file, mut bytes) = (open(part)?, vec![0; part.length as usize]);
            file.seek(SeekFrom::Start(part.offset)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
            Some(bytes.into())
        };
        parts.iter().map(read).collect()
    }

    /// A program can set the time at which a file was modified, but not the time at which it changed.
    fn versions(&mut self, parts: &[Part]) -> Vec<Option<Version>> {
        let version = |part: &Part| {
            let file = open(part)?.metadata().ok()?;
            let tag = format!("{} {} {}", file.ino(), file.ctime(), file.ctime_nsec());
            Some(Version { bytes: file.len(), tag, vouched: file.len() })
        };
        parts.iter().map(version).collect()
    }
}

/// The result of decoding files, or nothing if they cannot be read. The decoder panics on some corrupt ones.
pub(super) fn attempt<T>(decode: impl FnOnce() -> Option<T>) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode)).ok().flatten()
}

/// Up to `count` positions, evenly spread below `length`.
pub(super) fn spread(length: usize, count: usize) -> impl Iterator<Item = usize> {
    let count = count.min(length);
    (0..count).map(move |step| (2 * step + 1) * length / (2 * count))
}
