//! Where a table's bytes come from.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

/// One of a table's files. Its path and partition values are never stored.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, serde::Deserialize)]
pub struct File {
    pub path: String,
    pub bytes: u64,
    pub modified: i64,
    /// The value of each partition column, as text. A date is `yyyy-mm-dd`, or days since 1970.
    pub partition: Vec<Option<String>>,
}

pub trait Storage {
    fn read(&mut self, path: &str, range: Range<u64>) -> io::Result<Vec<u8>>;
}

/// This machine's files, by plain path or `file:` URI.
pub struct LocalFiles;

impl Storage for LocalFiles {
    fn read(&mut self, path: &str, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut file = std::fs::File::open(path.strip_prefix("file:").unwrap_or(path))?;
        let mut bytes = vec![0; (range.end - range.start) as usize];
        file.seek(SeekFrom::Start(range.start))?;
        file.read_exact(&mut bytes).map(|()| bytes)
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
