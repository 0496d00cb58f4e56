//! What each name in a rule set stands for, as editors and `rules list` show it.

use super::syntax::{Item, Word, documentation};
use super::{Builtin, ParsedRules, Vocabulary};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Operator,
    Pattern,
    /// An enum, a record or a trait.
    Type,
    Member,
    Rule,
}

#[derive(Debug, Clone)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    /// The head of its declaration, on one line.
    pub signature: String,
    pub doc: String,
    /// None for a function that is written in Rust.
    pub declared: Option<Word>,
    /// Whether only its own file can call it.
    pub is_private: bool,
}

/// Users' names come before the built-in ones that they replace.
pub fn symbols(rules: &ParsedRules, vocabulary: &Vocabulary) -> Vec<Symbol> {
    let builtins = vocabulary.functions.values().map(|Builtin { signature: own, .. }| {
        let (name, signature, doc) = (own.name.to_owned(), format!("def {}", own.head()), own.doc.to_owned());
        Symbol { name, kind: SymbolKind::Function, signature, doc, declared: None, is_private: false }
    });
    let conf = Symbol {
        name: "conf".to_owned(),
        kind: SymbolKind::Function,
        signature: "def conf(key: text): T".to_owned(),
        doc: "A Spark setting, as a value of the setting's own type.".to_owned(),
        declared: None,
        is_private: false,
    };
    let with_hooks_doc = |symbol: Symbol| match vocabulary.hooks.get(symbol.name.as_str()) {
        Some(hook) => Symbol { doc: format!("The search calls this. {}\n{}", hook.doc, symbol.doc), ..symbol },
        None => symbol,
    };
    rules.items().flat_map(declared_by).map(with_hooks_doc).chain(builtins).chain([conf]).collect()
}

fn declared_by(item: &Item) -> Vec<Symbol> {
    let symbol = |kind, name: &Word, signature: String| Symbol {
        name: name.text().to_owned(),
        kind,
        signature,
        doc: documentation(name),
        declared: Some(name.clone()),
        is_private: matches!(item, Item::Function { public: false, .. }),
    };
    let (kind, name, mut parts) = match item {
        Item::Function { name, .. } => (SymbolKind::Function, name, Vec::new()),
        Item::Operator { name, .. } => (SymbolKind::Operator, name, Vec::new()),
        Item::Pattern { name, .. } => (SymbolKind::Pattern, name, Vec::new()),
        Item::Record { name, .. } | Item::Trait { name, .. } => (SymbolKind::Type, name, Vec::new()),
        Item::Rewrite(rule) | Item::Forbid(rule) => (SymbolKind::Rule, &rule.name, Vec::new()),
        Item::Enum { name, members } => {
            let member =
                |own| symbol(SymbolKind::Member, own, format!("enum {} {{ {}, ... }}", name.text(), own.text()));
            (SymbolKind::Type, name, members.iter().map(member).collect())
        }
        Item::Group(group) => {
            let rule = |name| symbol(SymbolKind::Rule, name, format!("rule {}", name.text()));
            (SymbolKind::Rule, &group.name, group.rules.iter().map(|own| rule(&own.name)).collect())
        }
        Item::Expressions(_) | Item::Disable(_) | Item::Expect(..) | Item::Pin(_) => return Vec::new(),
    };
    parts.push(symbol(kind, name, item.interface()));
    parts
}
