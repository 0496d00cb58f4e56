//! Which declarations count, and which files see them. A user's changes the built-in rules only if it says `override`.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::Unit;
use crate::dsl::Vocabulary;
use crate::dsl::program::ANY_EXPRESSION;
use crate::dsl::syntax::{Declaration, Item, Word};
use crate::plan::functions;
use crate::source::{Problem, Source};

const RENAME: &str = "choose another name";

pub const BUILT_IN_TYPES: [&str; 10] =
    ["bool", "number", "text", "expr", "plan", "query", "relation", "data_type", "partitioning", "distribution"];

/// Expression classes that are not calls, and so need no declaration.
pub const EXPRESSION_KINDS: [&str; 10] = [
    ANY_EXPRESSION,
    "Attribute",
    "Alias",
    "Literal",
    "SortOrder",
    "AggregateExpression",
    "ScalarSubquery",
    "Exists",
    "InSubquery",
    "DynamicPruningSubquery",
];

/// Tells loaded files apart, even two of one name and text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId(usize);

impl FileId {
    pub fn of(source: &Source) -> Self {
        Self(source.text.as_ptr().addr())
    }
}

/// Which files see a declaration.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    Everywhere,
    /// A user's `pub def` that only happens to have a built-in name.
    UsersFiles,
    File(FileId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Namespace {
    /// Whatever is written before parentheses.
    Callable,
    Type,
    Member,
    Trait,
}

/// The first declaration of each name.
type Owners<'a> = HashMap<(Namespace, &'a str), (&'a Word, &'a Declaration)>;

/// A declaration's own name comes first.
fn names(item: &Item) -> Vec<(Namespace, &Word)> {
    match item {
        Item::Function { name, .. } | Item::Operator { name, .. } | Item::Pattern { name, .. } => {
            vec![(Namespace::Callable, name)]
        }
        Item::Record { name, .. } => vec![(Namespace::Callable, name), (Namespace::Type, name)],
        Item::Trait { name, .. } => vec![(Namespace::Trait, name)],
        Item::Enum { name, members } => {
            [(Namespace::Type, name)].into_iter().chain(members.iter().map(|name| (Namespace::Member, name))).collect()
        }
        _ => Vec::new(),
    }
}

fn stated_reach(declaration: &Declaration) -> Reach {
    match declaration.item {
        Item::Function { public: false, .. } => Reach::File(FileId::of(&declaration.span.source)),
        _ => Reach::Everywhere,
    }
}

pub fn in_force<'a>(
    units: &'a [Arc<Unit>],
    vocabulary: &Vocabulary,
    problems: &mut Vec<Problem>,
) -> Vec<(&'a Item, Reach)> {
    let written = |built_in| {
        units.iter().filter(move |unit| unit.built_in == built_in).flat_map(|unit| &unit.declarations).collect_vec()
    };
    let (mut built_in, mut users) = (written(true), written(false));
    // No two built-in helpers share a name, so that `override` can mean only one.
    let built_in_owners = owners(&mut built_in, |_| false, problems);
    let users_owners = owners(&mut users, |own| !own.overrides && stated_reach(own) != Reach::Everywhere, problems);
    // A captured plan is planned without the optimizer's files, whose names an `override` may mean.
    let is_whole = built_in.iter().any(|each| matches!(&each.item, Item::Group(group) if group.is_optimizer));
    let is_copy = |own: &Declaration| {
        let text = |declaration: &Declaration| declaration.span.text().trim_start_matches("pub ").to_owned();
        built_in.iter().map(|original| text(original)).contains(&text(own))
    };
    let mut kept = Vec::new();
    for own in users {
        let reach = if built_in.is_empty() {
            Ok(stated_reach(own))
        } else {
            reach(own, &built_in_owners, vocabulary, is_whole)
        };
        match reach {
            Ok(reach) => kept.push((&own.item, reach)),
            Err(_) if is_copy(own) => {}
            Err(problem) => problems.push(problem),
        }
    }
    let is_overridden = |original: &Declaration| {
        let is_replacement = |own: &Declaration| own.overrides && own.item.interface() == original.item.interface();
        let owner = |(space, name): &(Namespace, &Word)| users_owners.get(&(*space, name.text())).map(|(_, own)| *own);
        names(&original.item).first().and_then(owner).is_some_and(is_replacement)
    };
    kept.extend(built_in.into_iter().filter(|each| !is_overridden(each)).map(|each| (&each.item, stated_reach(each))));
    kept
}

/// The built-in files whose private helpers a user's file may call: those of which it replaces some part.
pub fn lenders(own: &Unit, units: &[Arc<Unit>]) -> Vec<FileId> {
    fn replaceable(declaration: &Declaration) -> Option<&str> {
        match &declaration.item {
            Item::Group(group) => Some(group.name.text()),
            Item::Rewrite(rule) | Item::Forbid(rule) => Some(rule.name.text()),
            item => names(item).first().map(|(_, name)| name.text()),
        }
    }
    let replacing = own.declarations.iter().filter(|own| own.overrides || names(&own.item).is_empty());
    let replaced: foldhash::HashSet<&str> = replacing.filter_map(replaceable).collect();
    let lends = |unit: &&Arc<Unit>| {
        unit.built_in && unit.declarations.iter().filter_map(replaceable).any(|name| replaced.contains(name))
    };
    units.iter().filter(lends).map(|unit| FileId::of(&unit.source)).collect()
}

/// Reports and drops each declaration whose name is taken. A pattern may have several cases, and a name that
/// `is_local` is taken only in its own file.
fn owners<'a>(
    declarations: &mut Vec<&'a Declaration>,
    is_local: impl Fn(&Declaration) -> bool,
    problems: &mut Vec<Problem>,
) -> Owners<'a> {
    let (mut shared, mut by_file) = (Owners::default(), HashMap::<FileId, Owners>::default());
    let is_pattern = |declaration: &Declaration| matches!(declaration.item, Item::Pattern { .. });
    declarations.retain(|&declaration| {
        let in_file = by_file.entry(FileId::of(&declaration.span.source)).or_default();
        let scopes = [Some(in_file), (!is_local(declaration)).then_some(&mut shared)];
        scopes.into_iter().flatten().all(|owners| {
            names(&declaration.item).into_iter().all(|(space, name)| {
                let (first, owner) = *owners.entry((space, name.text())).or_insert((name, declaration));
                let is_free = std::ptr::eq(first, name) || is_pattern(owner) && is_pattern(declaration);
                problems.extend((!is_free).then(|| declared_twice(name, first)));
                is_free
            })
        })
    });
    shared
}

/// How far a user's declaration reaches, unless its name clashes with a built-in one.
fn reach(own: &Declaration, built_in: &Owners, vocabulary: &Vocabulary, is_whole: bool) -> Result<Reach, Problem> {
    let can_hide = matches!(own.item, Item::Function { .. }) && !own.overrides;
    let hiding = if stated_reach(own) == Reach::Everywhere { Reach::UsersFiles } else { stated_reach(own) };
    for (space, name) in names(&own.item) {
        let text = name.text();
        let is_seen =
            |(_, original): &&(&Word, &Declaration)| own.overrides || stated_reach(original) == Reach::Everywhere;
        let Some((place, original)) = built_in.get(&(space, text)).filter(is_seen) else {
            return match belongs_to_language(vocabulary, space, text) {
                Some(_) if can_hide => Ok(hiding),
                Some(kind) => Err(Problem::at(name, format!("`{text}` is a built-in {kind}")).help(RENAME)),
                None if own.overrides && is_whole => {
                    let known = built_in.keys().filter(|(other, _)| *other == space).map(|(_, name)| *name).sorted();
                    Err(Problem::at(name, format!("there is no built-in `{text}` to override")).suggest(text, known))
                }
                None => continue,
            };
        };
        let (file, expected) = (&place.source.name, original.item.interface());
        let is_type = matches!(own.item, Item::Record { .. } | Item::Enum { .. });
        let taken = || Problem::at(name, format!("`{text}` is declared in the built-in {file}"));
        return match (own.overrides, own.item.interface() == expected) {
            (true, true) => Ok(stated_reach(original)),
            (true, false) => Err(Problem::at(name, format!("this differs in signature from the built-in `{text}`"))
                .help(format!("that is `{expected}`, in {file}"))),
            (false, false) if can_hide => Ok(hiding),
            (false, true) if !is_type => {
                Err(taken().help(format!("{RENAME}, or write `override` first to replace it")))
            }
            (false, _) => Err(taken().help(RENAME)),
        };
    }
    Ok(stated_reach(own))
}

/// What a name is, if no file declares it and every file can use it.
fn belongs_to_language(vocabulary: &Vocabulary, space: Namespace, name: &str) -> Option<&'static str> {
    match space {
        Namespace::Callable if vocabulary.functions.contains_key(name) => Some("function"),
        Namespace::Callable if is_known_expression(name) => Some("expression"),
        Namespace::Type if BUILT_IN_TYPES.contains(&name) => Some("type"),
        _ => None,
    }
}

pub fn is_known_expression(class: &str) -> bool {
    EXPRESSION_KINDS.contains(&class) || functions::knows(class)
}

pub fn unknown<'a>(what: &str, name: &Word, known: impl IntoIterator<Item = &'a str>) -> Problem {
    Problem::at(name, format!("unknown {what} `{}`", name.text())).suggest(name.text(), known)
}

pub fn declared_twice(name: &Word, first: &Word) -> Problem {
    Problem::at(name, format!("`{}` is declared twice", name.text())).help(format!("the first is at {first}"))
}
