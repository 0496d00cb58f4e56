//! Splits SQL text into statements, and a query file into its settings and its one statement.

use std::path::Path;

use crate::source::{Problem, Source, Span};

/// A query file: optional `SET key=value;` lines, then one statement.
#[derive(Debug, Clone)]
pub struct QueryScript {
    pub settings: Vec<Assignment>,
    pub statement: Span,
}

/// One `SET key=value` statement.
#[derive(Debug, Clone)]
pub struct Assignment {
    pub key: String,
    pub value: String,
    pub span: Span,
}

impl QueryScript {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        Self::parse(&Source::read(path)?)
    }

    pub fn parse(source: &Source) -> Result<Self, Problem> {
        let mut statements = statements(source)?.into_iter().peekable();
        let mut settings = Vec::new();
        while let Some(assignment) = statements.peek().and_then(Assignment::parse) {
            settings.push(assignment);
            statements.next();
        }
        let statement = statements.next().ok_or_else(|| Problem::new(format!("{} holds no query", source.name)))?;
        match statements.next() {
            None => Ok(Self { settings, statement }),
            Some(extra) => Err(Problem::at(&extra, "a query file holds only one statement")
                .help("only `SET key=value;` lines may come before it")),
        }
    }

    /// The settings as keys and values, in the order written.
    pub fn pairs(&self) -> impl Iterator<Item = (String, String)> {
        self.settings.iter().map(|assignment| (assignment.key.clone(), assignment.value.clone()))
    }
}

impl Assignment {
    /// The statement as an assignment, if it is one.
    pub fn parse(statement: &Span) -> Option<Self> {
        let (keyword, rest) = statement.text().split_once(char::is_whitespace)?;
        let (key, value) = rest.split_once('=').filter(|_| keyword.eq_ignore_ascii_case("set"))?;
        let unquoted = |text: &str| text.trim().trim_matches('`').to_owned();
        let (key, value) = (unquoted(key), unquoted(value));
        (!key.contains(char::is_whitespace)).then(|| Self { key, value, span: statement.clone() })
    }
}

/// The statements between semicolons, without the comments and space around each.
pub fn statements(source: &Source) -> Result<Vec<Span>, Problem> {
    let text = source.text.as_bytes();
    let mut found = Vec::new();
    let mut current: Option<std::ops::Range<usize>> = None;
    let mut at = 0;
    while at < text.len() {
        let rest = &text[at..];
        let unclosed = |what| Problem::at(&source.span(at..at + 1), format!("this {what} is never closed"));
        let (length, is_code) = match rest {
            [b';', ..] => {
                found.extend(current.take());
                (1, false)
            }
            [b'-', b'-', ..] => (rest.iter().position(|byte| *byte == b'\n').unwrap_or(rest.len()), false),
            [b'/', b'*', ..] => (comment_length(rest).ok_or_else(|| unclosed("comment"))?, false),
            [b'\'' | b'"' | b'`', ..] => {
                let raw = rest[0] == b'`' || has_raw_prefix(&text[..at]);
                (quoted_length(rest, raw).ok_or_else(|| unclosed("quote"))?, true)
            }
            _ => (1, !rest[0].is_ascii_whitespace()),
        };
        if is_code {
            current.get_or_insert(at..at).end = at + length;
        }
        at += length;
    }
    Ok(found.into_iter().chain(current).map(|range| source.span(range)).collect())
}

/// Block comments nest.
fn comment_length(text: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        (depth, at) = match text.get(at..at + 2)? {
            b"/*" => (depth + 1, at + 2),
            b"*/" => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    Some(at)
}

fn quoted_length(text: &[u8], raw: bool) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != text[0] {
        at += if text[at] == b'\\' && !raw { 2 } else { 1 };
    }
    Some(at + 1)
}

/// Whether the text ends with the `r` of `r'...'`, in which a backslash escapes nothing.
fn has_raw_prefix(before: &[u8]) -> bool {
    let word = before.rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next();
    word.is_some_and(|word| word.eq_ignore_ascii_case(b"r"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<String> {
        statements(&Source::new("q.sql", text)).unwrap().iter().map(|span| span.text().to_owned()).collect()
    }

    #[test]
    fn semicolons_in_quotes_and_comments_split_nothing() {
        let text = "-- a;\nselect 'é;\\';', `;` /* ; /* ; */ ; */ from t; ; select r'\\' -- ;";
        assert_eq!(split(text), ["select 'é;\\';', `;` /* ; /* ; */ ; */ from t", "select r'\\'"]);
    }

    #[test]
    fn a_query_follows_its_settings() {
        let script = QueryScript::parse(&Source::new("q.sql", "/* why */ set a.b = -1; -- so\nselect 1;")).unwrap();
        assert_eq!(script.pairs().collect::<Vec<_>>(), [("a.b".to_owned(), "-1".to_owned())]);
        assert_eq!(script.statement.text(), "select 1");
    }

    #[test]
    fn malformed_query_files_are_refused() {
        let problem = |text| QueryScript::parse(&Source::new("q.sql", text)).unwrap_err().message;
        assert_eq!(problem("set a=1; -- nothing"), "q.sql holds no query");
        assert_eq!(problem("select 1; select 2"), "a query file holds only one statement");
        assert_eq!(problem("select 'a"), "this quote is never closed");
        assert_eq!(problem("select /* a"), "this comment is never closed");
    }
}
