//! What is wrong with an input, as a message that shows the place.

use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use miette::{Diagnostic, LabeledSpan, NamedSource, Severity, SourceCode};

use super::{Source, Span, without_secrets};

const MAX_QUOTED_BYTES: usize = 2000;

/// What is wrong with an input, where, and what may mend it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", without_secrets(.message))]
pub struct Problem {
    pub message: String,
    pub help: Option<String>,
    pub severity: Severity,
    /// Whether a user's `forbid` left the query with no plan. That is the one problem for which a job fails.
    pub is_forbidden: bool,
    place: Option<Arc<Quotation>>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, severity: Severity::Error, is_forbidden: false, place: None }
    }

    pub fn at(span: &Span, message: impl Into<String>) -> Self {
        Self { place: Some(Arc::new(Quotation { span: span.clone(), shown: OnceLock::new() })), ..Self::new(message) }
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
        let message = format!("{span}:{}: {}", span.column(), self.message);
        Self { message, place: None, ..self }
    }

    /// Says what was being done when it arose.
    pub fn within(self, task: impl Display) -> Self {
        Self { message: format!("{task}: {}", self.message), ..self }
    }

    /// Its place and its message, for a log.
    pub fn one_line(&self) -> String {
        self.span().map_or_else(|| self.to_string(), |span| format!("{span}: {self}"))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn forbidden(self) -> Self {
        Self { is_forbidden: true, ..self }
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
        self.place.as_deref().map(|place| &place.span)
    }
}

impl Diagnostic for Problem {
    fn severity(&self) -> Option<Severity> {
        Some(self.severity)
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        let unquoted = self.span().filter(|span| !is_quotable(span));
        let place = unquoted.map(|span| format!("it is at {span}:{}", span.column()));
        let lines: Vec<String> = place.into_iter().chain(self.help.clone()).collect();
        (!lines.is_empty()).then(|| Box::new(lines.join("\n")) as Box<dyn Display>)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.place.as_deref().filter(|place| is_quotable(&place.span)).map(|place| place.shown() as &dyn SourceCode)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = LabeledSpan::underline(self.span()?.range.clone());
        Some(Box::new(std::iter::once(label)))
    }
}

#[derive(Debug)]
struct Quotation {
    span: Span,
    shown: OnceLock<NamedSource<String>>,
}

impl Quotation {
    /// The text that a message may quote from.
    fn shown(&self) -> &NamedSource<String> {
        let Source { name, text } = &self.span.source;
        self.shown.get_or_init(|| NamedSource::new(name, without_secrets(text).into_owned()))
    }
}

/// Whether its lines, and the one on either side, are short enough to show in a message.
fn is_quotable(span: &Span) -> bool {
    let text = &span.source.text;
    let around = text[..span.range.start].rsplit('\n').take(2).chain(text[span.range.end..].split('\n').take(2));
    span.range.len() + around.map(str::len).sum::<usize>() <= MAX_QUOTED_BYTES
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
