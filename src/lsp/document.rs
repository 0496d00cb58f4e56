//! An open rule file, and the protocol's way of naming files and places in them.

use std::path::{Path, PathBuf};

use lsp_types::{Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::dsl::symbols::Symbol;
use crate::source::{Problem, Source, Span};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub struct Document {
    pub uri: Uri,
    /// Named by its path, if it has one.
    pub source: Source,
    pub problems: Vec<Problem>,
    /// From the last text that parsed, so that completion works in the middle of an edit.
    pub symbols: Vec<Symbol>,
    pub prices: Vec<String>,
    pub last_parsed: Option<Source>,
}

/// A place in a document.
pub struct Cursor<'a> {
    pub document: &'a Document,
    pub offset: usize,
    /// The name that it touches, which may be empty.
    pub word: Span,
}

impl Document {
    pub fn cursor(&self, position: Position) -> Cursor<'_> {
        let text = self.source.text.as_str();
        let line_start: usize = text.split_inclusive('\n').take(position.line as usize).map(str::len).sum();
        let mut units = 0;
        let before = text[line_start..].chars().take_while(|letter| {
            units += letter.len_utf16();
            *letter != '\n' && units <= position.character as usize
        });
        let offset = line_start + before.map(char::len_utf8).sum::<usize>();
        let is_letter = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let start = text[..offset].trim_end_matches(is_letter).len();
        let end = text.len() - text[offset..].trim_start_matches(is_letter).len();
        Cursor { document: self, offset, word: self.source.span(start..end) }
    }
}

/// Columns count UTF-16 units.
pub fn range(span: &Span) -> Range {
    let position = |offset| {
        let at = span.source.span(offset..offset);
        Position::new(at.line() as u32 - 1, at.before_on_line().encode_utf16().count() as u32)
    };
    Range::new(position(span.range.start), position(span.range.end))
}

pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let path = uri.as_str().strip_prefix("file://")?;
    Some(percent_decode_str(path).decode_utf8().ok()?.as_ref().into())
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    format!("file://{}", utf8_percent_encode(path.to_str()?, ESCAPED_IN_PATHS)).parse().ok()
}
