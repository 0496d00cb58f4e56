//! Users' text files, and the problems found in them.

mod problem;
mod secrets;
mod write;

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use arcstr::ArcStr;
pub use problem::{Problem, Problems, closest};
pub use secrets::without_secrets;
pub use write::{cache_folder, create_private_folder, write_atomically};

/// The largest file that is read, whatever its kind.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// A named text. Cloning it is cheap.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub name: ArcStr,
    pub text: ArcStr,
}

impl Source {
    /// Drops a byte-order mark and ends every line with a line feed, so that no reader meets anything else.
    pub fn new(name: impl Into<ArcStr>, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Self { name: name.into(), text: text.into() }
    }

    /// Reads UTF-8, or UTF-16 with a byte-order mark.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let unreadable = |cause: &dyn Display| Problem::new(format!("cannot read {}: {cause}", path.display()));
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|error| unreadable(&error))? as u64 > MAX_FILE_BYTES {
            return Err(unreadable(&format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
        match text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed) {
            None => Ok(Self::new(path.display().to_string(), &text)),
            Some(place) => {
                let line = text[..place].matches('\n').count() + 1;
                Err(unreadable(&format!("line {line} is not {}", encoding.name())).help("save it as UTF-8"))
            }
        }
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span { source: self.clone(), range }
    }

    /// The place at a line and a column of characters, both counted from 1.
    pub fn at(&self, line: usize, column: usize) -> Span {
        let offset = miette::SourceOffset::from_location(self.text.as_str(), line, column).offset();
        self.span(offset..offset)
    }
}

/// A stretch of a [`Source`], in bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    pub source: Source,
    pub range: Range<usize>,
}

impl Span {
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    pub fn line(&self) -> usize {
        self.source.text[..self.range.start].matches('\n').count() + 1
    }

    /// Counted in characters, from 1.
    pub fn column(&self) -> usize {
        self.before_on_line().chars().count() + 1
    }

    /// Its text, with each run of blanks and line breaks as one space.
    pub fn one_line(&self) -> String {
        self.text().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// What stands before it on its first line.
    pub fn before_on_line(&self) -> &str {
        self.source.text[..self.range.start].rsplit('\n').next().unwrap_or_default()
    }
}

impl Display for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.source.name, self.line())
    }
}
