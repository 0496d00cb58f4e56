//! The formatter. It keeps the author's line breaks and comments, and settles indentation, spacing and alignment.

use itertools::Itertools;

use super::parse::{self, Pair, Rule};
use crate::source::{Problem, Source};

const INDENT: usize = 4;

/// A file's text, laid out. It fails if the file does not parse, or if anything but whitespace would change.
pub fn format(source: &Source) -> Result<String, Problem> {
    let (formatted, tokens) = lay_out(source)?;
    match lay_out(&Source::new(&source.name, &formatted)) {
        Ok((_, again)) if again == tokens => Ok(formatted),
        _ => Err(Problem::new(format!("cannot format {}: more than its whitespace would change", source.name))),
    }
}

/// The new text, and every token and comment with the part that it plays.
fn lay_out(source: &Source) -> Result<(String, Vec<(Rule, String)>), Problem> {
    let mut printer = Printer { text: &source.text, ..Printer::default() };
    for item in parse::tokens(source)? {
        printer.node(item, Columns::default());
    }
    printer.flush_comments(0);
    let ending = if printer.out.is_empty() { "" } else { "\n" };
    Ok((printer.out + ending, printer.tokens))
}

/// A construct that is being printed, and where its first token went.
struct Open {
    rule: Rule,
    start: Option<Start>,
    /// For a guard or a clause, the column of its first term.
    terms_at: Option<usize>,
}

#[derive(Clone, Copy)]
struct Start {
    /// The indentation of its first line.
    margin: usize,
    column: usize,
    /// Where its further lines go, if it is a chain of like parts: beneath its first token where that stands out.
    flush: usize,
}

/// The widths that neighbouring guards or clauses are padded to.
#[derive(Clone, Copy, Default)]
struct Columns {
    keyword: usize,
    input: usize,
}

#[derive(Default)]
struct Printer<'a> {
    text: &'a str,
    /// How much of `text` has been read.
    read: usize,
    out: String,
    tokens: Vec<(Rule, String)>,
    open: Vec<Open>,
    previous: Option<(Rule, &'a str)>,
    /// The line breaks read since the last token or comment.
    breaks: usize,
    /// Each with the line breaks before it. They wait to be indented like the next token.
    comments: Vec<(usize, &'a str)>,
    /// The indentation of the current line. A guard's or a clause's keyword counts as part of it.
    margin: usize,
    /// Where the current line starts in `out`.
    line_start: usize,
    /// The column of the next token, if it is aligned.
    align: Option<usize>,
}

impl<'a> Printer<'a> {
    fn node(&mut self, pair: Pair<'a>, columns: Columns) {
        let (rule, span) = (pair.as_rule(), pair.as_span());
        self.read_to(span.start());
        let children = pair.into_inner().collect_vec();
        if matches!(rule, Rule::text | Rule::rest)
            || (children.is_empty() && !span.as_str().starts_with(['(', '[', '{']))
        {
            self.read = span.end();
            return self.token(rule, span.as_str());
        }
        self.open.push(Open { rule, start: None, terms_at: None });
        for run in children.chunk_by(|one, other| is_aligned(one) && is_aligned(other)) {
            let shared = Columns::of(run);
            for child in run {
                self.read_to(child.as_span().start());
                self.align_in_clause(child.as_rule(), columns);
                self.node(child.clone(), shared);
            }
        }
        self.read_to(span.end());
        self.open.pop();
    }

    /// Pads a guard's or a clause's keyword, and the input that a `requires` names.
    fn align_in_clause(&mut self, next: Rule, columns: Columns) {
        let on_same_line = self.breaks == 0;
        let Some(open) = self.open.last_mut().filter(|open| is_clause(open.rule) && open.terms_at.is_none()) else {
            return;
        };
        let Some(start) = open.start.filter(|_| next != Rule::rank) else { return };
        let names_input = open.rule == Rule::requires && next == Rule::name;
        let past_input = if open.rule == Rule::requires && !names_input { columns.input + ": ".len() } else { 0 };
        let column = if on_same_line { start.column + columns.keyword + 1 + past_input } else { start.margin + INDENT };
        open.terms_at = (!names_input).then_some(column);
        self.align = Some(column);
    }

    /// Reads what lies between the parse tree's leaves: blanks, comments and punctuation.
    fn read_to(&mut self, end: usize) {
        while let Some(first) = self.text.get(self.read..end).and_then(|gap| gap.chars().next()) {
            let gap = &self.text[self.read..end];
            let piece = match () {
                () if gap.starts_with("//") => gap.split('\n').next().unwrap_or(gap),
                () if gap.starts_with("=>") => &gap[..2],
                () => &gap[..first.len_utf8()],
            };
            self.read += piece.len();
            match first {
                '\n' => self.breaks += 1,
                '/' => self.comments.push((std::mem::take(&mut self.breaks), piece.trim_end())),
                _ if first.is_whitespace() => {}
                _ => self.token(self.open.last().map_or(Rule::EOI, |open| open.rule), piece),
            }
        }
    }

    fn token(&mut self, rule: Rule, text: &'a str) {
        if text.is_empty() {
            return;
        }
        let closes = matches!(text, ")" | "]" | "}");
        let (breaks, aligned) = (std::mem::take(&mut self.breaks), self.align.take());
        if breaks > 0 {
            let margin = self.margin_for(rule, closes);
            self.flush_comments(if closes { margin + INDENT } else { margin });
            self.new_line(if closes { 1 } else { breaks }, margin);
        } else if self.previous.is_some_and(|previous| is_spaced(previous, (rule, text))) {
            let padding = aligned.map_or(0, |column| column.saturating_sub(self.column()));
            self.out.push_str(&" ".repeat(padding.max(1)));
            self.margin = aligned.unwrap_or(self.margin);
        }
        if self.open.last().is_some_and(|open| open.start.is_none()) {
            let stands_out = breaks > 0 || aligned.is_some() || self.previous.is_none();
            let column = if stands_out { self.column() } else { self.margin };
            let continues_chain =
                self.previous.is_some_and(|(previous, _)| previous == Rule::kw_else) && rule == Rule::kw_if;
            let flush = if stands_out || continues_chain { column } else { self.margin + INDENT };
            let start = Some(Start { margin: self.margin, column, flush });
            self.open.iter_mut().rev().take_while(|open| open.start.is_none()).for_each(|open| open.start = start);
        }
        self.write(rule, text);
        self.previous = Some((rule, text));
    }

    /// The indentation of a token that starts a line.
    fn margin_for(&self, rule: Rule, closes: bool) -> usize {
        let Some((open, start)) = self.open.iter().rev().find_map(|open| Some((open, open.start?))) else { return 0 };
        match open.rule {
            _ if closes => start.margin,
            Rule::conditional if matches!(rule, Rule::kw_then | Rule::kw_else) => start.flush,
            Rule::conditional => self.margin.max(start.column) + INDENT,
            Rule::local if self.previous.is_some_and(|(_, text)| text == ";") => start.flush,
            Rule::body | Rule::term | Rule::pattern => start.flush,
            _ => open.terms_at.unwrap_or(start.margin + INDENT),
        }
    }

    fn flush_comments(&mut self, margin: usize) {
        for (breaks, comment) in std::mem::take(&mut self.comments) {
            match breaks {
                0 if !self.out.is_empty() => self.out.push(' '),
                _ => self.new_line(breaks, margin),
            }
            self.write(Rule::WHITESPACE, comment);
        }
    }

    /// Keeps one blank line of several, and none at the start of a file or of a block.
    fn new_line(&mut self, breaks: usize, margin: usize) {
        let most = match self.tokens.last() {
            None => 0,
            Some((_, last)) if matches!(last.as_str(), "(" | "[" | "{") => 1,
            Some(_) => 2,
        };
        self.out.push_str(&"\n".repeat(breaks.min(most)));
        (self.line_start, self.margin) = (self.out.len(), margin);
        self.out.push_str(&" ".repeat(margin));
    }

    fn column(&self) -> usize {
        self.out.len() - self.line_start
    }

    fn write(&mut self, rule: Rule, text: &str) {
        self.out.push_str(text);
        self.tokens.push((rule, text.to_owned()));
    }
}

impl Columns {
    fn of(run: &[Pair]) -> Self {
        let mut widest = Self::default();
        for clause in run.iter().filter(|pair| is_clause(pair.as_rule())) {
            let Some((keyword, next)) = clause.clone().into_inner().next_tuple() else { continue };
            let rank = if next.as_rule() == Rule::rank { 1 + next.as_str().len() } else { 0 };
            widest.keyword = widest.keyword.max(keyword.as_str().len() + rank);
            if clause.as_rule() == Rule::requires {
                widest.input = widest.input.max(next.as_str().len());
            }
        }
        widest
    }
}

fn is_clause(rule: Rule) -> bool {
    matches!(rule, Rule::applies | Rule::when | Rule::ranked | Rule::limit | Rule::clause | Rule::requires | Rule::is_a)
}

/// Whether it is a guard or a clause that starts its line.
fn is_aligned(pair: &Pair) -> bool {
    let before = || pair.get_input()[..pair.as_span().start()].trim_end_matches([' ', '\t']);
    is_clause(pair.as_rule()) && before().ends_with('\n')
}

/// Whether a space parts two tokens on a line.
fn is_spaced(left: (Rule, &str), right: (Rule, &str)) -> bool {
    !matches!(
        (left, right),
        ((_, "(" | "[" | ".") | (Rule::minus | Rule::update, _), _)
            | (_, (_, "," | ")" | "]" | ";" | ":" | "?" | "."))
            | (_, (Rule::arguments | Rule::parameters | Rule::field_patterns, "("))
            | ((_, "{"), (_, "}"))
    )
}
