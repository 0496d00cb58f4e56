//! Which declarations count. All files share their names, so a user's takes a built-in name only with `override`.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::Unit;
use super::declarations::{BUILT_IN_TYPES, declared_twice, is_known_expression};
use crate::dsl::functions;
use crate::dsl::symbols::signature;
use crate::dsl::syntax::{Declaration, Item, Word};
use crate::source::Problem;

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

pub fn in_force<'a>(units: &'a [Arc<Unit>], problems: &mut Vec<Problem>) -> Vec<&'a Item> {
    let written = |built_in| {
        units.iter().filter(move |unit| unit.built_in == built_in).flat_map(|unit| &unit.declarations).collect_vec()
    };
    let (mut built_in, mut users) = (written(true), written(false));
    let built_in_owners = owners(&mut built_in, problems);
    if !built_in.is_empty() {
        // A captured plan is planned without the optimizer's files, whose names an `override` may mean.
        let is_whole = built_in.iter().any(|each| matches!(&each.item, Item::Group(group) if group.is_optimizer));
        let is_copy = |own: &Declaration| built_in.iter().any(|original| original.span.text() == own.span.text());
        users.retain(|own| match check_claim(own, &built_in_owners, is_whole) {
            Ok(()) => true,
            Err(_) if is_copy(own) => false,
            Err(problem) => {
                problems.push(problem);
                false
            }
        });
    }
    let overridden = owners(&mut users, problems);
    built_in.retain(|each| !names(&each.item).iter().any(|(space, name)| overridden.contains_key(&(*space, name.text()))));
    users.into_iter().chain(built_in).map(|declaration| &declaration.item).collect()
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

/// A user's declaration needs a name of its own, or else `override` and the signature of what it replaces.
fn check_claim(own: &Declaration, built_in: &Owners, is_whole: bool) -> Result<(), Problem> {
    for (space, name) in names(&own.item) {
        let text = name.text();
        let Some((place, original)) = built_in.get(&(space, text)) else {
            let problem = match belongs_to_language(space, text) {
                Some(kind) => Problem::at(name, format!("`{text}` is a built-in {kind}")).help("choose another name"),
                None if own.overrides && is_whole => {
                    let known = built_in.keys().filter(|(other, _)| *other == space).map(|(_, name)| *name);
                    Problem::at(name, format!("there is no built-in `{text}` to override")).suggest(text, known.sorted())
                }
                None => continue,
            };
            return Err(problem);
        };
        let (file, expected) = (&place.source.name, signature(&original.item));
        let is_alike = signature(&own.item) == expected;
        let can_override = is_alike && !matches!(own.item, Item::Record { .. } | Item::Enum { .. });
        let taken = || Problem::at(name, format!("`{text}` is declared in the built-in {file}"));
        return match own.overrides {
            true if is_alike => Ok(()),
            true => Err(Problem::at(name, format!("this must have the signature of the `{text}` that it overrides"))
                .help(format!("that is `{expected}`, in {file}"))),
            false if can_override => Err(taken().help("choose another name, or write `override` first to replace it")),
            false => Err(taken().help("choose another name")),
        };
    }
    Ok(())
}

/// What a name is, if no file declares it and every file can use it.
fn belongs_to_language(space: Namespace, name: &str) -> Option<&'static str> {
    match space {
        Namespace::Callable if name == "conf" || functions::lookup(name).is_some() => Some("function"),
        Namespace::Callable if is_known_expression(name) => Some("expression"),
        Namespace::Type if BUILT_IN_TYPES.contains(&name) => Some("type"),
        _ => None,
    }
}
