//! What each name in a rule set stands for, as editors and `rules list` show it.

use itertools::Itertools;

use super::syntax::{Item, Parameter, Word, documentation};
use super::{ParsedRules, functions};
use crate::plan::Phase;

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
}

/// Users' names come before the built-in ones that they replace.
pub fn symbols(rules: &ParsedRules) -> Vec<Symbol> {
    let builtins = functions::all().map(|builtin| {
        let parameters = builtin.parameters.iter().map(|parameter| format!("{}: {}", parameter.name, parameter.ty));
        let signature = format!("def {}({}): {}", builtin.name, parameters.format(", "), builtin.returns);
        let (name, doc) = (builtin.name.to_owned(), builtin.doc.to_owned());
        Symbol { name, kind: SymbolKind::Function, signature, doc, declared: None }
    });
    let conf = Symbol {
        name: "conf".to_owned(),
        kind: SymbolKind::Function,
        signature: "def conf(key: text): T".to_owned(),
        doc: "A Spark setting, as a value of the setting's own type.".to_owned(),
        declared: None,
    };
    rules.items().flat_map(declared_by).chain(builtins).chain([conf]).collect()
}

/// The head of a declaration, on one line.
pub(super) fn signature(item: &Item) -> String {
    declared_by(item).pop().map(|symbol| symbol.signature).unwrap_or_default()
}

/// The declaration's own symbol comes last.
fn declared_by(item: &Item) -> Vec<Symbol> {
    let symbol = |kind, keyword: &str, name: &Word, rest: &str| Symbol {
        name: name.text().to_owned(),
        kind,
        signature: format!("{keyword} {}{rest}", name.text()),
        doc: documentation(name),
        declared: Some(name.clone()),
    };
    let list = |parameters: &[Parameter]| format!("({})", parameters.iter().format(", "));
    vec![match item {
        Item::Function { name, parameters, returns, .. } => {
            symbol(SymbolKind::Function, "def", name, &format!("{}: {returns}", list(parameters)))
        }
        Item::Operator { name, phase, fields, .. } => {
            let keyword = if *phase == Phase::Logical { "logical" } else { "physical" };
            symbol(SymbolKind::Operator, keyword, name, &list(fields))
        }
        Item::Pattern { name, parameters, .. } => symbol(SymbolKind::Pattern, "pattern", name, &list(parameters)),
        Item::Record { name, fields } => symbol(SymbolKind::Type, "record", name, &list(fields)),
        Item::Trait { name, .. } => symbol(SymbolKind::Type, "trait", name, ""),
        Item::Rewrite(rule) => symbol(SymbolKind::Rule, "rewrite", &rule.name, ""),
        Item::Forbid(rule) => symbol(SymbolKind::Rule, "forbid", &rule.name, ""),
        Item::Enum { name, members } => {
            let owner = symbol(
                SymbolKind::Type,
                "enum",
                name,
                &format!(" {{ {} }}", members.iter().map(Word::text).join(", ")),
            );
            let signature = format!("enum {}", name.text());
            let member = |member| symbol(SymbolKind::Member, &format!("{signature} {{"), member, ", ... }");
            return members.iter().map(member).chain([owner]).collect();
        }
        Item::Group(group) => {
            let keyword = if group.is_optimizer { "optimizer" } else { "strategy" };
            let rules = group.rules.iter().map(|rule| symbol(SymbolKind::Rule, "rule", &rule.name, ""));
            return rules.chain([symbol(SymbolKind::Rule, keyword, &group.name, "")]).collect();
        }
        Item::Expressions(_) | Item::Disable(_) | Item::Expect(..) | Item::Pin(_) => return Vec::new(),
    }]
}
