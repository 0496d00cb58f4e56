//! What the server answers.

use std::path::PathBuf;

use itertools::Itertools;
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionTextEdit, Diagnostic, DiagnosticSeverity, Documentation, Hover,
    HoverContents, Location, MarkupContent, MarkupKind, TextEdit,
};

use super::document::{Cursor, Document, range, uri_of};
use crate::builtins::{built_in_files, export_built_in};
use crate::dsl::RuleFiles;
use crate::dsl::format;
use crate::dsl::parse::{self, Pair, Rule};
use crate::dsl::symbols::{Symbol, SymbolKind};
use crate::profile::settings;
use crate::source::{Problem, Span};
use crate::source::{cache_folder, create_private_folder};

pub fn diagnostics(document: &Document) -> Vec<Diagnostic> {
    let diagnostic = |problem: &Problem| Diagnostic {
        range: problem.span().map(range).unwrap_or_default(),
        severity: Some(match problem.severity {
            miette::Severity::Error => DiagnosticSeverity::ERROR,
            _ => DiagnosticSeverity::WARNING,
        }),
        source: Some(env!("CARGO_PKG_NAME").to_owned()),
        message: [&problem.message].into_iter().chain(&problem.help).join("\n"),
        ..Diagnostic::default()
    };
    document.problems.iter().map(diagnostic).collect()
}

pub fn formatting(document: &Document) -> Option<Vec<TextEdit>> {
    let (source, formatted) = (&document.source, format::format(&document.source).ok()?);
    let whole = range(&source.span(0..source.text.len()));
    Some((formatted != source.text.as_str()).then(|| TextEdit::new(whole, formatted)).into_iter().collect())
}

pub fn hover(cursor: &Cursor) -> Option<Hover> {
    let symbol = symbol_at(cursor).filter(|_| variable_at(cursor).is_none())?;
    let value = format!("```rules\n{}\n```\n{}", symbol.signature, symbol.doc);
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
    Some(Hover { contents, range: Some(range(&cursor.word)) })
}

pub fn definition(cursor: &Cursor) -> Option<Location> {
    let declared = variable_at(cursor).or_else(|| symbol_at(cursor)?.declared.clone())?;
    let uri = match &declared.source {
        source if source.name == cursor.document.source.name => cursor.document.uri.clone(),
        source if RuleFiles::built_in().built_in.contains(source) => {
            uri_of(&readable_copy()?.join(source.name.as_str()))?
        }
        source => uri_of(&std::path::absolute(source.name.as_str()).ok()?)?,
    };
    Some(Location::new(uri, range(&declared)))
}

/// A folder in the cache that holds the built-in `rules/`, for an editor to open.
fn readable_copy() -> Option<PathBuf> {
    let version = crate::plan::digest(built_in_files());
    let folder = cache_folder(&format!("source-{version:016x}"))?;
    create_private_folder(&folder).ok()?;
    export_built_in(&folder.join("rules")).ok().map(|()| folder)
}

pub fn completions(cursor: &Cursor) -> Vec<CompletionItem> {
    let item = |label: &str, kind| CompletionItem { label: label.to_owned(), kind: Some(kind), ..Default::default() };
    let here = cursor.document.source.span(cursor.offset..cursor.offset);
    if let Some((call, typed)) = here.before_on_line().rsplit_once("(\"")
        && (call.ends_with("conf") || call.ends_with("is_set"))
        && !typed.contains('"')
    {
        // An editor takes a word to end at a dot, so it is told how much of the key to replace.
        let typed = range(&here.source.span(cursor.offset - typed.len()..cursor.offset));
        let key = |setting: &settings::Setting| CompletionItem {
            detail: Some(format!("{} = {}", setting.ty(), setting.default)),
            text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(typed, setting.key.to_owned()))),
            ..item(setting.key, CompletionItemKind::CONSTANT)
        };
        return settings::known().map(key).collect();
    }
    if cursor.word.before_on_line().ends_with("price.") {
        let prices = cursor.document.prices.iter().filter(|name| !name.contains('.'));
        return prices.map(|price| item(price, CompletionItemKind::CONSTANT)).collect();
    }
    let declared =
        cursor.document.symbols.iter().filter(|symbol| is_in_reach(cursor, symbol)).map(|symbol| CompletionItem {
            detail: Some(symbol.signature.clone()),
            documentation: Some(Documentation::String(symbol.doc.clone())),
            ..item(&symbol.name, completion_kind(symbol.kind))
        });
    let variables = bindings(cursor).into_iter().map(|name| item(name.text(), CompletionItemKind::VARIABLE));
    let keywords = parse::keywords().map(|keyword| item(&keyword, CompletionItemKind::KEYWORD));
    variables.chain(declared).chain(keywords).unique_by(|item| item.label.clone()).collect()
}

fn completion_kind(kind: SymbolKind) -> CompletionItemKind {
    match kind {
        SymbolKind::Function => CompletionItemKind::FUNCTION,
        SymbolKind::Operator | SymbolKind::Pattern => CompletionItemKind::CONSTRUCTOR,
        SymbolKind::Type => CompletionItemKind::STRUCT,
        SymbolKind::Member => CompletionItemKind::ENUM_MEMBER,
        SymbolKind::Rule => CompletionItemKind::REFERENCE,
    }
}

/// A rule may share its name with a function, which is the likelier to be meant.
fn symbol_at<'a>(cursor: &Cursor<'a>) -> Option<&'a Symbol> {
    let named = cursor.document.symbols.iter().filter(|symbol| symbol.name == cursor.word.text());
    let is_here = |symbol: &Symbol| symbol.declared.as_ref() == Some(&cursor.word);
    named.min_by_key(|symbol| (!is_here(symbol), !is_in_reach(cursor, symbol), symbol.kind == SymbolKind::Rule))
}

fn is_in_reach(cursor: &Cursor, symbol: &Symbol) -> bool {
    !symbol.is_private || symbol.declared.as_ref().is_some_and(|name| name.source.name == cursor.word.source.name)
}

/// Where the variable under the cursor was last bound.
fn variable_at(cursor: &Cursor) -> Option<Span> {
    let word = &cursor.word;
    let is_call = word.source.text[word.range.end..].starts_with('(') || word.before_on_line().ends_with('.');
    let bound = bindings(cursor).into_iter().filter(|name| !is_call && name.text() == word.text());
    // A comprehension binds its variables after it uses them.
    bound.min_by_key(|name| (name.range.start > cursor.offset, name.range.start.abs_diff(cursor.offset)))
}

/// The names that the patterns and parameters of the rule or declaration at the cursor bind.
fn bindings(cursor: &Cursor) -> Vec<Span> {
    let Some(source) = &cursor.document.last_parsed else { return Vec::new() };
    let has_begun = |pair: &Pair| pair.as_rule() != Rule::EOI && pair.as_span().start() <= cursor.offset;
    let Some(item) = parse::tokens(source).into_iter().flatten().take_while(has_begun).last() else {
        return Vec::new();
    };
    let rule = item.clone().into_inner().filter(|part| part.as_rule() == Rule::group_rule).take_while(has_begun).last();
    let binders = rule.unwrap_or(item).into_inner().flatten();
    let binders = binders.filter(|pair| matches!(pair.as_rule(), Rule::named | Rule::rest | Rule::parameter));
    let names = binders.filter_map(|binder| binder.into_inner().next()).map(|name| name.as_span());
    let variables = names.filter(|name| name.as_str().starts_with(char::is_lowercase) && name.as_str() != "some");
    variables.map(|name| source.span(name.start()..name.end())).collect()
}
