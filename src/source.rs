//! Users' text files, and the problems found in them.

use std::fmt::Display;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arcstr::ArcStr;
use miette::{Diagnostic, LabeledSpan, NamedSource, Severity, SourceCode};

/// The largest file that is read, whatever its kind.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

const MAX_QUOTED_BYTES: usize = 2000;

/// A named text. Cloning it is cheap.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub name: ArcStr,
    pub text: ArcStr,
}

impl Source {
    /// Drops a byte-order mark and carriage returns, so that no reader meets them.
    pub fn new(name: impl Into<ArcStr>, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Self { name: name.into(), text: text.into() }
    }

    pub fn read(path: &Path) -> Result<Self, Problem> {
        let unreadable = |cause: &dyn Display| Problem::new(format!("cannot read {}: {cause}", path.display()));
        if path.metadata().map_err(|error| unreadable(&error))?.len() > MAX_FILE_BYTES {
            return Err(unreadable(&format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        let text = std::fs::read_to_string(path).map_err(|error| unreadable(&error))?;
        Ok(Self::new(path.display().to_string(), &text))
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

impl SourceCode for Source {
    fn read_span<'a>(
        &'a self,
        span: &miette::SourceSpan,
        lines_before: usize,
        lines_after: usize,
    ) -> Result<Box<dyn miette::SpanContents<'a> + 'a>, miette::MietteError> {
        self.text.as_str().read_span(span, lines_before, lines_after)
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

    /// Its text, with each run of blanks and line breaks as one space.
    pub fn one_line(&self) -> String {
        self.text().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// What stands before it on its first line.
    pub fn before_on_line(&self) -> &str {
        self.source.text[..self.range.start].rsplit('\n').next().unwrap_or_default()
    }

    /// Whether its lines are short enough to show in a message.
    fn is_quotable(&self) -> bool {
        let after = self.source.text[self.range.end..].split('\n').next().unwrap_or_default();
        self.before_on_line().len() + self.range.len() + after.len() <= MAX_QUOTED_BYTES
    }
}

impl Display for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.source.name, self.line())
    }
}

/// What is wrong with an input, where, and what may mend it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub message: String,
    pub help: Option<String>,
    pub severity: Severity,
    place: Option<Arc<(Span, NamedSource<Source>)>>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, severity: Severity::Error, place: None }
    }

    pub fn at(span: &Span, message: impl Into<String>) -> Self {
        let named = NamedSource::new(&span.source.name, span.source.clone());
        Self { place: Some(Arc::new((span.clone(), named))), ..Self::new(message) }
    }

    /// A construct that only Spark itself can plan.
    pub fn outside_subset(construct: impl Display) -> Self {
        Self::new(format!("{construct} is outside the SQL that Plansmith plans by itself"))
            .help("`plansmith capture` has Spark optimize the query, and its plan file works with every command")
    }

    /// The same problem, at another place.
    pub fn located(self, span: &Span) -> Self {
        Self { help: self.help, ..Self::at(span, self.message) }
    }

    /// Names its place without showing the text there, for a file that may hold credentials.
    pub fn unquoted(self) -> Self {
        let Some(span) = self.span() else { return self };
        let message = format!("{span}:{}: {}", span.before_on_line().chars().count() + 1, self.message);
        Self { message, place: None, ..self }
    }

    /// Says what was being done when it arose.
    pub fn within(self, task: impl Display) -> Self {
        Self { message: format!("{task}: {}", self.message), ..self }
    }

    /// Its place and its message, for a log.
    pub fn one_line(&self) -> String {
        self.span().map_or_else(|| self.message.clone(), |span| format!("{span}: {}", self.message))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    /// Offers the known name closest to a misspelt one, if any is close.
    pub fn suggest<'a>(self, misspelt: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match closest(misspelt, known) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    pub fn span(&self) -> Option<&Span> {
        self.place.as_deref().map(|(span, _)| span)
    }
}

impl Diagnostic for Problem {
    fn severity(&self) -> Option<Severity> {
        Some(self.severity)
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        let unquoted = self.span().filter(|span| !span.is_quotable());
        let place = unquoted.map(|span| format!("it is at {span}:{}", span.before_on_line().chars().count() + 1));
        let lines: Vec<String> = place.into_iter().chain(self.help.clone()).collect();
        (!lines.is_empty()).then(|| Box::new(lines.join("\n")) as Box<dyn Display>)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.place.as_deref().filter(|(span, _)| span.is_quotable()).map(|(_, named)| named as &dyn SourceCode)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = LabeledSpan::underline(self.span()?.range.clone());
        Some(Box::new(std::iter::once(label)))
    }
}

/// Everything that one pass over an input found.
#[derive(Debug, Clone, thiserror::Error, Diagnostic)]
#[error("found {} {}", .0.len(), if .0.len() == 1 { "problem" } else { "problems" })]
pub struct Problems(#[related] pub Vec<Problem>);

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

pub fn closest<'a>(misspelt: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let misspelt = misspelt.to_lowercase();
    let tolerance = (misspelt.len() / 3).clamp(1, 6);
    let distances = known.into_iter().map(|name| (strsim::osa_distance(&misspelt, &name.to_lowercase()), name));
    distances.filter(|(distance, _)| *distance <= tolerance).min().map(|(_, name)| name)
}

/// Replaces a file in one step, so that a reader or a crash never sees half of it.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Problem> {
    let write = || -> std::io::Result<()> {
        let folder = std::path::absolute(path)?.with_file_name("");
        std::fs::create_dir_all(&folder)?;
        let mut draft = tempfile::Builder::new().make_in(folder, |draft| std::fs::File::create_new(draft))?;
        draft.write_all(contents.as_ref())?;
        draft.persist(path)?;
        Ok(())
    };
    write().map_err(|error| Problem::new(format!("cannot write {}: {error}", path.display())))
}
