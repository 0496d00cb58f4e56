//! Turns SQL text into sqlparser's syntax tree, reading it as Spark does.

use itertools::Itertools;
use regex::Regex;
use sqlparser::ast;
use sqlparser::dialect::{Dialect, SparkSqlDialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer, Whitespace, Word};

use super::interval::is_unit;
use crate::source::{Problem, Source, Span};

pub const MAX_STATEMENT_BYTES: usize = 2 << 20;
/// The deepest nesting of parentheses, calls and subqueries.
pub const MAX_NESTING: usize = 500;

/// Words that other dialects reserve, and that are plain names in Spark.
const FOREIGN_KEYWORDS: [Keyword; 10] = {
    use Keyword::*;
    [CONNECT, EXCLUDE, FORMAT, GLOBAL, PREWHERE, RETURNING, SAMPLE, SETTINGS, START, TOP]
};

/// Spark's syntax that the parser fails on, and the sign of each in a statement's text.
const UNREAD: [(&str, &str); 7] = [
    (r"\bTRANSFORM\s*\(.*\bUSING\s+['\x22]", "SELECT TRANSFORM"),
    (r"\bOVERWRITE\s+(LOCAL\s+)?DIRECTORY\b", "INSERT OVERWRITE DIRECTORY"),
    (r"\bREPLACE\s+WHERE\b", "INSERT with REPLACE WHERE"),
    (r"\bPARTITION\s*\([^)]*\)\s*\(\s*\w+\s*[,)]", "a list of columns after PARTITION"),
    (r"^FROM\b.*\bINSERT\b", "FROM before INSERT"),
    (r"\b(VERSION|TIMESTAMP|SYSTEM_TIME)\s+AS\s+OF\b", "time travel"),
    (r"\$\{|\{\{", "a variable to substitute"),
];

/// sqlparser's dialect for Spark, and the syntax that it lacks.
#[derive(Debug)]
struct Spark;

macro_rules! supports {
    ($($feature:ident),* $(,)?) => {$(
        fn $feature(&self) -> bool {
            true
        }
    )*};
}

impl Dialect for Spark {
    supports!(
        supports_aliased_function_args,
        supports_bang_not_operator,
        supports_bitwise_shift_operators,
        supports_comma_separated_trim,
        supports_comment_optimizer_hint,
        supports_comparison_in_between_low_bound,
        supports_cross_join_constraint,
        supports_cte_without_as,
        supports_filter_during_aggregation,
        supports_from_first_select,
        supports_group_by_expr,
        supports_group_by_with_modifier,
        supports_lambda_functions,
        supports_long_type_as_bigint,
        supports_map_literal_with_angle_brackets,
        supports_nested_comments,
        supports_order_by_all,
        supports_parens_around_table_factor,
        supports_pipe_operator,
        supports_select_item_multi_column_alias,
        supports_select_wildcard_except,
        supports_struct_literal,
        supports_string_literal_backslash_escape,
        supports_string_literal_concatenation,
        supports_table_sample_before_alias,
        supports_values_as_table_factor,
        supports_window_clause_named_window_reference,
        supports_window_function_null_treatment_arg,
    );

    fn is_delimited_identifier_start(&self, char: char) -> bool {
        char == '`'
    }

    fn is_identifier_start(&self, char: char) -> bool {
        char.is_alphabetic() || char == '_'
    }

    fn is_identifier_part(&self, char: char) -> bool {
        char.is_alphanumeric() || char == '_'
    }

    fn parse_infix(
        &self,
        parser: &mut Parser,
        left: &ast::Expr,
        precedence: u8,
    ) -> Option<Result<ast::Expr, ParserError>> {
        SparkSqlDialect {}.parse_infix(parser, left, precedence)
    }
}

/// The place of a line and a column that are counted from the start of `text`.
pub fn place(text: &Span, start: Location, end: Location) -> Span {
    let alone = Source { name: text.source.name.clone(), text: text.text().into() };
    let offset = |at: Location| text.range.start + alone.at(at.line as usize, at.column as usize).range.start;
    match start.line {
        0 => text.source.span(text.range.start..text.range.start),
        _ if start.line == end.line => text.source.span(offset(start)..offset(end).max(offset(start))),
        _ => text.source.span(offset(start)..offset(start)),
    }
}

/// Reads the whole of `text` with one of the parser's methods.
pub fn parse<T>(text: &Span, read: impl FnOnce(&mut Parser<'static>) -> Result<T, ParserError>) -> Result<T, Problem> {
    let start = place(text, Location::empty(), Location::empty());
    if text.range.len() > MAX_STATEMENT_BYTES {
        return Err(Problem::new(format!(
            "the statement in {} is longer than {} MiB",
            text.source.name,
            MAX_STATEMENT_BYTES >> 20
        )));
    }
    let tokens = Tokenizer::new(&Spark, text.text()).with_unescape(false).tokenize_with_location();
    let tokens = tokens.map_err(|error| Problem::at(&place(text, error.location, error.location), error.message))?;
    if nesting(&tokens) > MAX_NESTING {
        return Err(Problem::at(&start, format!("the statement is nested more than {MAX_NESTING} deep")));
    }
    let mut parser =
        Parser::new(&Spark).with_recursion_limit(4 * MAX_NESTING).with_tokens_with_locations(as_spark_reads(tokens));
    let parsed = read(&mut parser).and_then(|parsed| parser.expect_token(&Token::EOF).map(|_| parsed));
    parsed.map_err(|error| match error {
        ParserError::RecursionLimitExceeded => {
            Problem::at(&start, format!("the statement is nested more than {MAX_NESTING} deep"))
        }
        ParserError::ParserError(message) | ParserError::TokenizerError(message) => syntax_error(text, &message),
    })
}

fn nesting(tokens: &[TokenWithSpan]) -> usize {
    let step = |depth: &mut usize, token: &TokenWithSpan| {
        *depth = (*depth + usize::from(token.token == Token::LParen))
            .saturating_sub(usize::from(token.token == Token::RParen));
        Some(*depth)
    };
    tokens.iter().scan(0, step).max().unwrap_or_default()
}

/// The parser gives the place only within its message.
fn syntax_error(text: &Span, message: &str) -> Problem {
    let located = message.rsplit_once(" at Line: ").and_then(|(cause, at)| {
        let (line, column) = at.split_once(", Column: ")?;
        let at = Location::new(line.parse().ok()?, column.parse().ok()?);
        Some((cause, place(text, at, at)))
    });
    let (cause, at) = located.unwrap_or((message, text.source.span(text.range.end..text.range.end)));
    let shows = |pattern: &str| Regex::new(&format!("(?is){pattern}")).is_ok_and(|sign| sign.is_match(text.text()));
    if let Some((_, construct)) = UNREAD.iter().find(|(pattern, _)| shows(pattern)) {
        return Problem::outside_subset(construct).located(&at);
    }
    let cause = cause
        .replace("Expected: ", "expected ")
        .replace("found: ", "found ")
        .replace("EOF", "the end of the statement");
    Problem::at(&at, format!("cannot read this SQL: {cause}"))
        .help("if Spark accepts it, plan it with `plansmith capture`")
}

/// Joins `1` to the `D` of `1D` and `r` to the string of `r'\d'`, and takes the escapes out of strings.
fn as_spark_reads(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let mut read: Vec<TokenWithSpan> = Vec::with_capacity(tokens.len());
    for TokenWithSpan { token, span } in tokens {
        let token = match (read.last_mut().map(|last| &mut last.token), token) {
            (Some(Token::Number(digits, _)), Token::Word(suffix)) => {
                digits.push_str(&suffix.value);
                continue;
            }
            (before, Token::SingleQuotedString(text) | Token::DoubleQuotedString(text)) => {
                let raw = matches!(before, Some(Token::Word(word)) if word.value.eq_ignore_ascii_case("r"));
                read.truncate(read.len() - usize::from(raw));
                Token::SingleQuotedString(if raw { text } else { unescaped(&text) })
            }
            (_, Token::Word(word)) if FOREIGN_KEYWORDS.contains(&word.keyword) => {
                Token::Word(Word { keyword: Keyword::NoKeyword, ..word })
            }
            (_, token) => token,
        };
        read.push(TokenWithSpan { token, span });
    }
    mark_functions(&mut read);
    join_intervals(&mut read);
    read
}

/// Makes plain names of the keywords that are called as functions: `struct(*)`, `exists(tags, ...)`.
fn mark_functions(tokens: &mut [TokenWithSpan]) {
    let (mut next, mut after_next) = (None, None);
    for token in tokens.iter_mut().rev().map(|token| &mut token.token) {
        if let Token::Word(word) = token
            && next == Some(&Token::LParen)
            && match word.keyword {
                Keyword::EXISTS => !after_next.is_some_and(starts_query),
                keyword => [Keyword::STRUCT, Keyword::CEIL, Keyword::FLOOR].contains(&keyword),
            }
        {
            word.keyword = Keyword::NoKeyword;
        }
        if !matches!(token, Token::Whitespace(_)) {
            (next, after_next) = (Some(&*token), next);
        }
    }
}

/// Reads `INTERVAL 1 DAY 2 HOURS` as `INTERVAL '1 DAY 2 HOURS'`.
fn join_intervals(tokens: &mut [TokenWithSpan]) {
    let mut words = tokens
        .iter_mut()
        .map(|token| &mut token.token)
        .filter(|token| !matches!(token, Token::Whitespace(_)))
        .collect_vec();
    let starts =
        words.iter().positions(|token| matches!(token, Token::Word(word) if word.keyword == Keyword::INTERVAL));
    for start in starts.collect_vec() {
        let is_part =
            |pair: &&[&mut Token]| matches!(pair, [Token::Number(..), Token::Word(word)] if is_unit(&word.value));
        let length = 2 * words[start + 1..].chunks(2).take_while(is_part).count();
        if let [first, rest @ ..] = &mut words[start + 1..][..length]
            && length > 2
        {
            **first = Token::SingleQuotedString(format!("{first} {}", rest.iter().format(" ")));
            rest.iter_mut().for_each(|token| **token = Token::Whitespace(Whitespace::Space));
        }
    }
}

fn starts_query(token: &Token) -> bool {
    let keywords = [Keyword::SELECT, Keyword::WITH, Keyword::VALUES, Keyword::FROM];
    *token == Token::LParen || matches!(token, Token::Word(word) if keywords.contains(&word.keyword))
}

/// Passes over `CREATE TABLE ... AS`, up to its query.
pub fn skip_table_definition(parser: &mut Parser) -> bool {
    let creates = parser.parse_keyword(Keyword::CREATE);
    let _ = parser.parse_keywords(&[Keyword::OR, Keyword::REPLACE]) || parser.parse_keyword(Keyword::EXTERNAL);
    let is_table = creates && parser.parse_keyword(Keyword::TABLE);
    while is_table && parser.peek_token_ref().token != Token::EOF {
        if !parser.parse_keyword(Keyword::AS) {
            parser.advance_token();
        } else if starts_query(&parser.peek_token_ref().token) {
            return true;
        }
    }
    false
}

fn unescaped(text: &str) -> String {
    let (mut plain, mut chars) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(char) = chars.next() {
        match (char, chars.next_if(|next| char == '\\' || char == '\'' && *next == '\'')) {
            (_, None) => plain.push(char),
            (_, Some('n')) => plain.push('\n'),
            (_, Some('r')) => plain.push('\r'),
            (_, Some('t')) => plain.push('\t'),
            (_, Some(kept @ ('%' | '_' | 'u' | '0'..='9'))) => plain.extend(['\\', kept]),
            (_, Some(escaped)) => plain.push(escaped),
        }
    }
    plain
}
