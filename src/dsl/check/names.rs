//! Which declarations count. A user's changes what the built-in files mean only if it says `override`.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::Unit;
use super::declarations::{BUILT_IN_TYPES, declared_twice, is_known_expression};
use crate::dsl::functions;
use crate::dsl::symbols::signature;
use crate::dsl::syntax::{Declaration, Item, Word};
use crate::source::Problem;

const RENAME: &str = "choose another name";

/// Which files see a declaration.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    Everywhere,
    /// A user's `def` that only happens to have a built-in name.
    UsersFiles,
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

pub fn in_force<'a>(units: &'a [Arc<Unit>], problems: &mut Vec<Problem>) -> Vec<(&'a Item, Reach)> {
    let written = |built_in| {
        units.iter().filter(move |unit| unit.built_in == built_in).flat_map(|unit| &unit.declarations).collect_vec()
    };
    let (mut built_in, mut users) = (written(true), written(false));
    let built_in_owners = owners(&mut built_in, problems);
    let users_owners = owners(&mut users, problems);
    // A captured plan is planned without the optimizer's files, whose names an `override` may mean.
    let is_whole = built_in.iter().any(|each| matches!(&each.item, Item::Group(group) if group.is_optimizer));
    let mut kept = Vec::new();
    for own in users {
        match if built_in.is_empty() { Ok(Reach::Everywhere) } else { reach(own, &built_in_owners, is_whole) } {
            Ok(reach) => kept.push((&own.item, reach)),
            Err(_) if built_in.iter().any(|original| original.span.text() == own.span.text()) => {}
            Err(problem) => problems.push(problem),
        }
    }
    let is_overridden = |original: &Declaration| {
        let is_replacement = |own: &Declaration| own.overrides && signature(&own.item) == signature(&original.item);
        let owner = |(space, name): &(Namespace, &Word)| users_owners.get(&(*space, name.text())).map(|(_, own)| *own);
        names(&original.item).first().and_then(owner).is_some_and(is_replacement)
    };
    kept.extend(built_in.into_iter().filter(|each| !is_overridden(each)).map(|each| (&each.item, Reach::Everywhere)));
    kept
}

/// Reports and drops each declaration whose name is taken. A pattern may have several cases.
fn owners<'a>(declarations: &mut Vec<&'a Declaration>, problems: &mut Vec<Problem>) -> Owners<'a> {
    let mut owners = Owners::default();
    let is_pattern = |declaration: &Declaration| matches!(declaration.item, Item::Pattern { .. });
    declarations.retain(|&declaration| {
        names(&declaration.item).into_iter().all(|(space, name)| {
            let (first, owner) = *owners.entry((space, name.text())).or_insert((name, declaration));
            let is_free = std::ptr::eq(first, name) || is_pattern(owner) && is_pattern(declaration);
            problems.extend((!is_free).then(|| declared_twice(name, first)));
            is_free
        })
    });
    owners
}

/// How far a user's declaration reaches, unless its name clashes with a built-in one.
fn reach(own: &Declaration, built_in: &Owners, is_whole: bool) -> Result<Reach, Problem> {
    let can_hide = matches!(own.item, Item::Function { .. }) && !own.overrides;
    for (space, name) in names(&own.item) {
        let text = name.text();
        let Some((place, original)) = built_in.get(&(space, text)) else {
            return match belongs_to_language(space, text) {
                Some(_) if can_hide => Ok(Reach::UsersFiles),
                Some(kind) => Err(Problem::at(name, format!("`{text}` is a built-in {kind}")).help(RENAME)),
                None if own.overrides && is_whole => {
                    let known = built_in.keys().filter(|(other, _)| *other == space).map(|(_, name)| *name).sorted();
                    Err(Problem::at(name, format!("there is no built-in `{text}` to override")).suggest(text, known))
                }
                None => continue,
            };
        };
        let (file, expected) = (&place.source.name, signature(&original.item));
        let is_type = matches!(own.item, Item::Record { .. } | Item::Enum { .. });
        let taken = || Problem::at(name, format!("`{text}` is declared in the built-in {file}"));
        return match (own.overrides, signature(&own.item) == expected) {
            (true, true) => Ok(Reach::Everywhere),
            (true, false) => Err(Problem::at(name, format!("this differs in signature from the built-in `{text}`"))
                .help(format!("that is `{expected}`, in {file}"))),
            (false, false) if can_hide => Ok(Reach::UsersFiles),
            (false, true) if !is_type => {
                Err(taken().help(format!("{RENAME}, or write `override` first to replace it")))
            }
            (false, _) => Err(taken().help(RENAME)),
        };
    }
    Ok(Reach::Everywhere)
}

/// What a name is, if no file declares it and every file can use it.
fn belongs_to_language(space: Namespace, name: &str) -> Option<&'static str> {
    match space {
        Namespace::Callable if functions::lookup(name).is_some() => Some("function"),
        Namespace::Callable if is_known_expression(name) => Some("expression"),
        Namespace::Type if BUILT_IN_TYPES.contains(&name) => Some("type"),
        _ => None,
    }
}
