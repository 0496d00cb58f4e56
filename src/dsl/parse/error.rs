//! Turns a failed parse into a message: what was found, and what could have stood there.

use std::sync::Mutex;

use itertools::Itertools;
use pest::Parser as _;

use super::{Grammar, MAX_RULE_NESTING, Rule};
use crate::source::{Problem, Source, Span};

/// What the grammar expects where nesting is too deep.
const LESS_NESTING: &str = "<less nesting>";

/// Punctuation worth naming. Operators can follow any value, so they are left out.
const PUNCTUATION: [&str; 9] = [",", ")", "]", "=>", "{", "}", ":", "=", ";"];

/// Keywords that can start or follow any value, and so say little about this place.
const EVERYWHERE: [&str; 6] = ["and", "or", "not", "matches", "match", "none"];

/// Habits from other languages.
const HABITS: [(&str, &str); 7] = [
    ("&&", "write `and`"),
    ("||", "write `or`"),
    ("!", "write `not`"),
    ("->", "write `=>`"),
    ("'", "text goes in double quotes"),
    ("#", "a comment starts with `//`"),
    ("/*", "a comment starts with `//`"),
];

pub fn too_deep(span: &Span) -> Problem {
    Problem::at(span, format!("this is nested more than {MAX_RULE_NESTING} deep")).help("move a part of it to a `def`")
}

/// What is wrong with a file that does not parse.
pub fn explain(source: &Source) -> Problem {
    let text = source.text.as_str();
    let (furthest, mut tokens) = furthest_failure(text);
    // A keyword or a label may have matched part of the way. What matters is what could have stood in its place.
    let start = text[..furthest].trim_end_matches(is_letter).len();
    let is_whole_word = !text[furthest..].starts_with(is_letter) && tokens.iter().any(|token| token == "//");
    let start = if is_whole_word { furthest } else { start };
    if start < furthest {
        tokens = furthest_failure(&text[..start]).1;
    }
    let span = source.span(start..start + token_length(&text[start..]));
    let expects = |token: &str| tokens.iter().any(|expected| expected == token);
    let in_text = !expects(" ") && expects("\"");
    match span.text() {
        _ if expects(LESS_NESTING) => too_deep(&span),
        _ if in_text && expects("n") => {
            Problem::at(&span, "syntax error: unknown escape").help(r#"the escapes are \", \\, \{ and \n"#)
        }
        _ if in_text => Problem::at(&span, "syntax error: this text has no closing quote on its line"),
        "" => {
            let last = text.trim_end().char_indices().next_back().map_or(0, |(last, _)| last);
            advise(Problem::at(&source.span(last..last), "syntax error: the file ends too soon"), &span, &expects)
        }
        found if found.starts_with(|letter: char| letter.is_ascii_graphic() || letter.is_alphanumeric()) => {
            advise(Problem::at(&span, format!("syntax error: unexpected `{found}`")), &span, &expects)
        }
        unseen => Problem::at(&span, format!("syntax error: unexpected character {}", unseen.escape_unicode())),
    }
}

fn token_length(text: &str) -> usize {
    let word = text.len() - text.trim_start_matches(is_letter).len();
    let sign = HABITS.iter().map(|(habit, _)| *habit).chain(["=>"]).find(|sign| text.starts_with(sign));
    word.max(sign.map_or(0, str::len)).max(text.chars().next().map_or(0, char::len_utf8))
}

fn advise(problem: Problem, found: &Span, expects: &dyn Fn(&str) -> bool) -> Problem {
    // The first character of a habit may be an operator, in which case the parser stops at the second.
    let so_far = &found.source.text[..found.range.end];
    if let Some((_, advice)) = HABITS.iter().find(|(habit, _)| so_far.ends_with(habit)) {
        return problem.help(*advice);
    }
    if found.text() == "=" && expects("==") {
        return problem.help("to compare, write `==`");
    }
    let keywords = super::keywords().filter(|keyword| expects(&keyword.to_uppercase())).collect_vec();
    let problem = problem.help(format!("expected {}", expectations(expects, &keywords)));
    problem.suggest(found.text(), keywords.iter().map(String::as_str).filter(|_| found.text().len() > 2))
}

fn is_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// The furthest place that parsing reached, and the tokens that it tried there. Keywords are in upper case.
fn furthest_failure(text: &str) -> (usize, Vec<String>) {
    // pest tracks tokens only under a process-wide switch, which slows every parse while it is on.
    static SWITCH: Mutex<()> = Mutex::new(());
    let _held = SWITCH.lock();
    pest::set_error_detail(true);
    // No token starts with a NUL, so parsing fails there at the latest.
    let attempts = Grammar::parse(Rule::file, &format!("{text}\0")).err().and_then(|error| error.parse_attempts());
    pest::set_error_detail(false);
    attempts.map_or((text.len(), Vec::new()), |attempts| {
        (attempts.max_position.min(text.len()), attempts.expected_tokens().iter().map(ToString::to_string).collect())
    })
}

fn expectations(expects: &dyn Fn(&str) -> bool, keywords: &[String]) -> String {
    let starts_name = expects("a..z") && expects("_") && !expects("0..9");
    let operand = match () {
        () if expects("STRATEGY") => Some("a declaration, such as `strategy`, `rewrite`, `forbid` or `def`"),
        () if expects("MATCH") => Some("a value"),
        () if expects("NONE") => Some("a pattern"),
        () if expects("\"") => Some("text in quotes"),
        () if starts_name && expects("[") => Some("a type"),
        () if starts_name => Some("a name"),
        () if expects("0..9") && !expects("a..z") => Some("a number"),
        () => None,
    };
    let after_value = expects("MATCHES");
    let telling = |keyword: &&String| {
        operand.is_none() && !EVERYWHERE.contains(&keyword.as_str()) && (*keyword != "in" || !after_value)
    };
    let opening = (!after_value && operand.is_none() && !expects("@")).then_some("(");
    let punctuation = PUNCTUATION.into_iter().chain(opening).filter(|token| expects(token));
    let tokens = punctuation.chain(keywords.iter().filter(telling).map(String::as_str));
    let mut all = operand.map(str::to_owned).into_iter().chain(tokens.map(|token| format!("`{token}`"))).collect_vec();
    match all.pop().unwrap_or_else(|| "something else".to_owned()) {
        only if all.is_empty() => only,
        last => format!("{} or {last}", all.join(", ")),
    }
}
